description: One CUDA stream moves values around a ring while another adds a constant. Long loops replay as graphs.
params: {n: 1024, passes: 20}   # try -p passes=1000000
memory:
  u: {type: float, shape: n, init: i}
  next: {type: float, shape: n}
  totals: {type: float, shape: n, init: 0}
kernels:
  advect: {file: ../../kernels/two_streams.cu, global: n}
  add_scalar: {file: ../../kernels/two_streams.cu, entry: add_scalar<float>, global: n}
steps:
  - loop: passes
    streams:
      moving:
        - run: advect
          args: [u, next, n]
        - swap: [u, next]
      adding:
        - run: add_scalar
          args: [totals, 2.5]
verify:
  - buffer: u
    equals: (i + passes) % n
  - buffer: totals
    equals: 2.5 * passes
