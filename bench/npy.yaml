description: Loads a .npy file of uints, adds 1 on the device, and saves the result, which bench/run checks.
params:
  input: {text: in.npy}
  output: {text: out.npy}
memory:
  a:
    init:
      file: ${input}
kernels:
  bump: {file: bump.cl, global: len(a)}
steps:
  - run: bump
  - save: a
    to: ${output}
