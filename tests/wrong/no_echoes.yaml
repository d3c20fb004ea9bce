params: {n: 4 +, m: 2 * n}
memory:
  a: {type: float, shape: m}
  b: {type: float, shape: len(a), init: a}
steps:
  - set: {total: sum(a) +}
  - loop: n +
    as: k
    steps:
      - print: ${total + k}
      - {fill: b, with: unrelated}
verify: [{buffer: b, equals: a}]
