params:
  n:
  m: 1
memory: {a: {type: float, init: [1, , 3]}, b: {type: , shape: 1}}
steps:
  -
  - {print: x, when}
verify:
