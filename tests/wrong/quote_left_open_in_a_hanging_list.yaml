verify: [{assert: 1 == 1, name: "one},
         {assert: 1 == 2, name: two"}]
