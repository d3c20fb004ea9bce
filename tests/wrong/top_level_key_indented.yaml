memory:
  a: {type: float, shape: 4, init: 0}
  verify:
    - assert: sum(a) == 0
