# To find the fastest tile for a device:  clpipe bench matmul.yaml -p n=512
description: Multiplies two matrices through tiles in local memory, at each tile size that the device can run.
params: {n: 72}
constants: {TILE: 16}
memory:
  a:
    type: float
    shape: [n, n]
    init: uniform(-1, 1)
  b:
    type: float
    shape: [n, n]
    init: uniform(-1, 1)
  c: {type: float, shape: [n, n]}
kernels:
  matmul:
    file: ../kernels/matmul.cl
    groups:
      - ceil_div(n, TILE)
      - ceil_div(n, TILE)
    local: [TILE, TILE]
steps:
  - run: matmul
verify:
  - buffer: c
    equals: sum(a[i0, k] * b[k, i1] for k in range(n))
    tolerance:
      norm: 2 * sqrt(n) * epsilon(float)
sweep:
  TILE: [4, 8, 16, 32]
  where: TILE * TILE <= device.max_work_group_size
