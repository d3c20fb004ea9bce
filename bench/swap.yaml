description: Launches one small kernel n times, with other arguments each time.
params: {n: 1000}
memory:
  now: {type: uint, shape: 64, init: 0}
  next: {type: uint, shape: 64}
kernels:
  advance: {file: advance.cl, global: 64}
steps:
  - loop: n
    as: t
    steps:
      - {run: advance, args: [now, next, t]}
      - swap: [now, next]
verify:
  - {buffer: now, equals: uint(n * (n - 1) / 2)}
