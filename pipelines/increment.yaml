description: Increments counters once and then eight times. The kernel's type and size come from this file.
types: {T: int}                 # try -p T=uchar or -p T=float
constants: {SIZE: 200}
memory:
  counters: {type: T, shape: SIZE, init: i}
kernels:
  increment:
    file: ../kernels/increment.cl
    global: 64
steps:
  - loop: 1
    steps:
      - run: increment
  - verify:
      - buffer: counters
        equals: i + 1
  - loop: 8
    steps:
      - run: increment
verify:
  - buffer: counters
    equals: i + 9
