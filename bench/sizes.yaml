description: Adds two vectors at each work-group size from 1 to n.
params: {n: 4, group: 1, length: 2 ** 16}
memory:
  a: {type: float, shape: length, init: i % 1000}
  b: {type: float, shape: length, init: i % 7}
  c: {type: float, shape: length}
kernels:
  add:
    file: add.cl
    global: round_up(length, group)
    local: group
steps:
  - {run: add, args: [a, b, c, length]}
verify:
  - {buffer: c, equals: a + b}
sweep:
  group: range(1, n + 1)
