memory: {a: {type: float, shape: 4}}
types: {V: {vector: float}}
kernels: {scale: {global: 4}}
steps:
  - copy: a
  - fill: a
  - save: a
  - loop: 3
verify: [buffer: a]
