description: Increments counters once and then eight times, with a CUDA kernel whose type and size come from this file.
types: {T: int}                 # try -p T=uchar or -p T=half
constants: {SIZE: 200}
memory:
  counters: {type: T, shape: SIZE, init: i}
kernels:
  increment:
    file: ../../kernels/increment.cu
    global: 64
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
