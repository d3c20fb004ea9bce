description: A sweep of n tiny cases.
params: {n: 10, start: 0}
memory:
  a: {type: uint, shape: 64, init: start + i}
kernels:
  bump: {file: bump.cl, global: 64}
steps:
  - run: bump
verify:
  - {buffer: a, equals: start + i + 1}
sweep:
  start: range(n)
