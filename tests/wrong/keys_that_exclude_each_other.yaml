memory: {a: {type: float, shape: 4}}
kernels:
  scale: {file: parts/scale.cl, source: "", global: 4, groups: 1}
steps:
  - {run: scale, swap: [a, a]}
  - {loop: 2, run: scale}
streams: {left: [print: hello]}
verify:
  - {buffer: a, equals: 0, tolerance: {norm: 1e-6, abs: 1}}
  - {buffer: a, equals: 0, assert: true}
