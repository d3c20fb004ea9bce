memory:
  a: {type: float, shape: 4, init: {python: numpy.zeros}}
  b: {init: {python: "numpy:pad", args: {array: [1, 2], mode: edge}}}
  c: {type: float, shape: 4, init: {python: "numpy:zeros", args: 4}}
  d: {type: float, shape: 4, init: 0}
steps:
  - {save: {d: d}, to: state.npy}
  - {save: d, to: state.npz, format: npz}
  - {save: {d: "d[2:9]", t: tiem}, to: state.npz}
  - {save: {}, to: state.npz}
