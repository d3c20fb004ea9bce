description: One stream moves values around a ring while another adds a constant. Neither waits for the other.
params: {n: 1024, passes: 20}
memory:
  u: {type: float, shape: n, init: i}
  next: {type: float, shape: n}
  totals: {type: float, shape: n, init: 0}
kernels:
  advect:
    file: [../kernels/ring.cl, ../kernels/advect.cl]    # helper functions, then the kernel
    global: n
  add_scalar:
    file: ../kernels/add_scalar.cl
    types: {T: float}
    global: n
steps:
  - loop: passes
    streams:
      moving:
        - run: advect
          args: [u, next]
        - swap: [u, next]
      adding:
        - run: add_scalar
          args: [totals, 2.5]
verify:
  - buffer: u
    equals: (i + passes) % n
  - buffer: totals
    equals: 2.5 * passes
