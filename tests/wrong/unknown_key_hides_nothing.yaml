tiemout: 3
memory:
  a: {type: flaot, shape: 4}
sweep:
  width: [1, 2]
verify:
  - assert: 1
