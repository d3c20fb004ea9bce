params: {steps: 1, n: 1, m: 1}
verify: [assert: steps + n + m > 0]
sweep:
  stpes: [1, 2]
  size: [1, 2]
  n: []
  m: [1, 2 +, [3]]
