memory
  a: {type: float, shape: 4}
