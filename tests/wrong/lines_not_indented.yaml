memory:
a: {type: float, shape: 4}
b: {type: float, shape: 4}
kernels:
  scale:
  file: parts/scale.cl
  global: 4
steps:
  - {run: scale, args: [a, 2]}
