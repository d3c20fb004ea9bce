parameters: {n: 4}
memory:
  a: {dtype: float, shape: n}
  b: {type: float, shape: n, colour: red}
kernels:
  scale: {file: parts/scale.cl, gloabl: n}
steps:
  - rnu: scale
  - {run: scale, arg: [a, 2]}
  - lop: 3
    steps: [run: scale]
  - {args: [a, 2]}
verify:
  - {buffer: a, equal: 1}
  - {buffer: a, equals: 1, abs: 0.1}
  - {buffer: a, equals: {fiel: a.npy}}
