params:
  input: data/in.npy
  other: data/first.npy
memory:
  grid: {type: float, shape: [2, 2], init: i + j}
  angles: {type: float, shape: 4, init: i * M_PI}
  sizes: {type: size_t, shape: 4}
  flags: {type: bool, shape: 4}
  a: {type: int, shape: 4, init: i}
kernels:
  k: {source: k.cl, global: 1}
steps:
  - repeat: 10
    steps:
      - print: again
verify:
  - assert: a[-1] == 3
