description: Two independent chains of n kernels that each occupy one work-group, side by side or in turn.
params: {n: 10, overlap: true, rounds: 25_000, one: 1}
memory:
  a: {type: uint, shape: 64, init: 0}
  b: {type: uint, shape: 64, init: 1}
kernels:
  spin: {file: spin.cl, global: 64, local: 64}
x-left: &left
  loop: n
  steps: [{run: spin, args: [a, rounds, one]}]
x-right: &right
  loop: n
  steps: [{run: spin, args: [b, rounds, one]}]
steps:
  - when: overlap
    streams:
      left: [*left]
      right: [*right]
  - when: not overlap
    steps: [*left, *right]
verify:
  - {buffer: a, equals: n * rounds}
  - {buffer: b, equals: n * rounds + 1}
