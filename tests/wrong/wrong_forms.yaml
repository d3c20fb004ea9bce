params: {sizes: [1, 2], input: data/2024.npy}
memory:
  a: {type: float, shape: [1, 2, 3, 4, 5]}
  b: {type: float, shape: 4, image: normalised}
kernels:
  short: scale.cl
  scale: {file: parts/scale.cl, args: a, access: {values: readonly}}
steps:
  - scale
  - run:scale
  - assert: true
  - swap: a
  - {print: hello, timed: no}
  - steps: {print: hello}
verify:
  - sum(a) == 0
  - {buffer: a, equals: 0, tolerance: 1e-6}
  - {buffer: a, equals: 0, nan: true}
xfail: false
