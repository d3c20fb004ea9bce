memory:
  a: {type: float, shape: [4, 4], init: 0
  b: {type: float, shape: [4, 4, init: 0}
  c: {type: float, init: max(1, 2, shape: 4}
  d: {type: float, shape: 4}}
verify: [assert: len(a) > 0
