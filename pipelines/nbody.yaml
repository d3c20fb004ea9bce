description: Equal masses on a circle, at just the speed that gravity can hold, turn as one rigid ring.
params:
  n: 16
  steps: 100
  dt: 0.01
  gap: 2 * pi / n
  spin: sqrt(sum(1 / sin(k * gap / 2) for k in range(1, n)) / (4 * n))
  turn: spin * steps * dt
types:
  Body:
    struct: {position: float3, velocity: float3, mass: float}
memory:
  bodies:
    type: Body
    shape: n
    init:
      fields:
        position: [cos(gap * i), sin(gap * i), 0]
        velocity: [-spin * sin(gap * i), spin * cos(gap * i), 0]
        mass: 1.0 / n
kernels:
  kick: {file: ../kernels/nbody.cl, global: n}
  drift: {file: ../kernels/nbody.cl, global: n}
steps:
  - loop: steps                 # leapfrog
    steps:
      - {run: drift, args: [bodies, dt / 2]}
      - {run: kick, args: [bodies, dt]}
      - {run: drift, args: [bodies, dt / 2]}
verify:
  - buffer: bodies
    equals:
      fields:
        position: [cos(gap * i + turn), sin(gap * i + turn), 0]
    tolerance: {abs: 1e-4}
