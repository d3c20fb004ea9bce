memory:
  a: {type: float shape: 4}
  b: {type: float, shape: 4, 4}
  c: {type:float, shape: 4}
verify: [{assert: true} {assert: false}]
