version: 1
name: stored
seed: 2026
params: {by: 2}
memory:
  x: {type: float, shape: [4, 6], init: "uniform(-1, 1)"}
  y: {type: float, shape: [4, 6]}
  noise: {type: double2, shape: 8, init: "normal(3, 2)"}
  pixels: {type: uchar4, shape: [3, 5], init: "randint(0, 256)"}
  redrawn: {type: long, shape: 8}
kernels:
  scale: {file: scale.cl, global: len(x)}
steps:
  - run: scale
  - {fill: redrawn, with: "randint(-2 ** 40, 2 ** 40)"}
  - record: {first: "redrawn[0]"}
verify:
  - {buffer: y, equals: {file: "y-${by}.npy"}}
  - {buffer: noise, equals: {file: noise.csv}}
  - {buffer: pixels, equals: {file: pixels.png}}
  - {buffer: redrawn, equals: {file: redrawn.bin}}
sweep:
  by: [2, 4]
