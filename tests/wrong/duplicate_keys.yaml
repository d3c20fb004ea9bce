params: {n: 1, n: 2}
steps:
  - print: one
    print: two
steps: [print: three]
