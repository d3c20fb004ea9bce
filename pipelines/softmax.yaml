description: Softmax of each row, checked against a reference in NumPy. It needs Python.
params: {rows: 16, columns: 100}
memory:
  # exp overflows a float past 88, so the kernel must first subtract each row's largest value.
  x:
    type: float
    shape: [rows, columns]
    init: uniform(80, 100)
  y: {type: float, shape: [rows, columns]}
kernels:
  softmax: {file: ../kernels/softmax.cl, global: rows}
steps:
  - run: softmax
verify:
  - buffer: y
    equals: {python: "softmax_reference:softmax", args: {x: x, axis: 1}}
    tolerance: {rel: 1e-5}
sweep:
  columns: [1, 100]
