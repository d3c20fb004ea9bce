memory:
  a:
    type: int
    shape:
      - max(2, 4)
        - 1
    init:
      - max(1, 2)
       - 1
verify: [assert: len(a) > 0]
