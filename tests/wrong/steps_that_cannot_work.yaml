params: {n: 4}
memory:
  a: {type: float, shape: [n, n], init: 0}
  b: {type: int, shape: n, init: 0}
kernels:
  scale: {file: parts/scale.cl, global: 10, local: 4}
  lost: {file: parts/missing.cl, global: 1}
steps:
  - {run: scale, args: [a, 2]}
  - run: lost
  - swap: [a, b]
  - {copy: a, to: b}
  - fill: a[:][0]
    with: 0
  - fill: b[2:9]
    with: 0
  - set: {n: 5}
