description: Adds two vectors, at sizes that do and do not fill the last work-group.
params: {n: 1000, group: 64}
memory:
  a: {type: float, shape: n, init: i}
  b: {type: float, shape: n, init: "uniform(-1, 1)"}
  c: {type: float, shape: n}
kernels:
  vector_add:
    file: ../kernels/vector_add.cl
    global: round_up(n, group)
    local: group
steps:
  - run: vector_add             # each parameter takes the memory or value of its own name
verify:
  - buffer: c
    equals: a + b
sweep:
  n: [1, 1000, 4096]
  group: [16, 256]
  where: group <= device.max_work_group_size
