memory:
  a: {type: uchar, init: [1, 300]}
  b: {type: int, shape: 4, init: 2.5}
  c: {type: float, shape: -1}
  d: {type: float, shape: 3, init: [1, 2]}
  e: {type: float, shape: [2 ** 40, 2 ** 40]}
  f: {shape: 4}
verify: [assert: true]
