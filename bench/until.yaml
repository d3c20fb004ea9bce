description: Passes of six small launches, until one element shows that there have been n of them.
params: {n: 100}
memory:
  a: {type: uint, shape: 64, init: 0}
kernels:
  bump: {file: bump.cl, global: 64}
steps:
  - loop: 2 * n
    until: a[63] == 6 * n
    steps: [run: bump, run: bump, run: bump, run: bump, run: bump, run: bump]
verify:
  - {buffer: a, equals: 6 * n}
