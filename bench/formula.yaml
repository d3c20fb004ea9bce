description: Fills two vectors of n floats by formula, adds them and checks the sum.
params: {n: 1000}
memory:
  a: {type: float, shape: n, init: i % 1000}
  b: {type: float, shape: n, init: i % 7}
  c: {type: float, shape: n}
kernels:
  add: {file: add.cl, global: n}
steps:
  - run: add
verify:
  - {buffer: c, equals: a + b}
