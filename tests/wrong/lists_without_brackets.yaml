params: {n: 1}
memory:
  a:
    type: int
    shape: (2, 2)
    init: 1, 2, 3, 4
verify: [assert: n > 0]
sweep:
  n: 1, 2
