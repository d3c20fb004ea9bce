# verify: [assert: true]
