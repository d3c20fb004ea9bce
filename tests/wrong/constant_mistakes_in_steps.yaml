memory:
  a: {type: int, shape: 4, init: i}
kernels:
  k: {source: "kernel void k(global int* a, int n) {}", global: 1}
steps:
  - {run: k, args: [a, 1/0]}
  - {run: k, args: [a, 2/0], global: 0}
  - {run: k, args: [a, 3/0], when: "a[0] == 1"}
  - record: {total: "a[0] + a[4]"}
verify:
  - assert: a[7] == 1
  - assert: a[0] == 0 or a[8] == 1
  - {assert: "a[9] == 1", when: "a[0] == 1"}
