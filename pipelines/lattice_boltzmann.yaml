description: A shear wave in a lattice-Boltzmann fluid keeps its mass, and fades as its viscosity predicts.
params:
  width: 8
  height: 32
  steps: 60
  tau: 0.8
  speed: 0.02
  k: 2 * pi / height
  viscosity: (tau - 0.5) / 3
memory:
  cx: {type: int, init: [0, 1, 0, -1, 0, 1, -1, -1, 1]}
  cy: {type: int, init: [0, 0, 1, 0, -1, 1, 1, -1, -1]}
  weight: {type: float, shape: 9, init: 4.0 / 9 / 4 ** (abs(cx) + abs(cy))}
  f:
    type: float
    shape: [9, height, width]
    init: weight[i0] * (1 + 3 * cx[i0] * speed * sin(k * i1))
  next: {type: float, shape: [9, height, width]}
  velocity: {type: float2, shape: [height, width]}
kernels:
  stream_and_collide:
    file: ../kernels/lattice_boltzmann.cl
    global: [width, height]
steps:
  - loop: steps
    steps:
      - run: stream_and_collide
      - swap: [f, next]
verify:
  - name: mass is conserved
    assert: abs(sum(f) / sum(initial(f)) - 1) < 2 * steps * epsilon(float)
  - name: the wave fades
    buffer: velocity
    equals: speed * exp(-viscosity * k * k * steps) * sin(k * i0) if lane == 0 else 0
    tolerance: {norm: 0.01}
