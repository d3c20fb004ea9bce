description: Heat diffuses along a rod. Each step shrinks a sine wave by a factor that is known exactly.
params:
  n: 65
  steps: 100
  rate: 0.25
  k: 3 * pi / (n - 1)           # three half-waves fit the rod
  decay: 1 - 4 * rate * sin(k / 2) ** 2
types: {Real: float}
requires:
  - sizeof(Real) < 8 or cl_khr_fp64
memory:
  u: {type: Real, shape: n, init: sin(k * i)}
  next: {type: Real, shape: n}
kernels:
  diffuse:
    file: ../kernels/heat.cl
    global: n
steps:
  - loop: steps
    steps:
      - run: diffuse
      - swap: [u, next]
verify:
  - buffer: u
    equals: decay ** steps * sin(k * i)
    tolerance:
      abs: (8 + steps) * epsilon(Real)
sweep:
  Real: [float, double]
  steps: [1, 8, 100]
