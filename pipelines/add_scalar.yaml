description: Adds a scalar to 2^20 floats, one at a time and four at a time.
params: {floats: 2 ** 20, width: 1, amount: 0.5}
types:
  T: {vector: float, width: width}
memory:
  values:
    type: T
    shape: floats / width
    init: width * i + lane
kernels:
  add_scalar:
    file: ../kernels/add_scalar.cl
    global: len(values)
steps:
  - run: add_scalar
verify:
  - buffer: values
    equals: initial(values) + amount
sweep:
  width: [1, 4]
