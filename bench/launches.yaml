description: Launches one small kernel n times.
params: {n: 1000}
memory:
  a: {type: uint, shape: 64, init: 0}
kernels:
  bump: {file: bump.cl, global: 64}
steps:
  - loop: n
    steps:
      - run: bump
verify:
  - {buffer: a, equals: n}
