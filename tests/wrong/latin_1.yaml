name: café
verify: [assert: true]
