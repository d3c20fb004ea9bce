description: Sums an array by tree reduction. Each pass leaves one sum for each work-group, until one remains.
params: {n: 10_000, group: 64}
types: {T: int}
memory:
  terms:
    type: T
    shape: n
    init: randint(-1000, 1000)
  sums: {type: T, shape: n}
kernels:
  reduce:
    file: ../kernels/reduction.cl
    local: group
    args:
      tree: {local: group}
steps:
  - set: {remaining: n}
  - loop: 32
    until: remaining == 1
    steps:
      - run: reduce
        groups: ceil_div(remaining, group)
      - set:
          remaining: ceil_div(remaining, group)
      - swap: [terms, sums]
verify:
  - assert: terms[0] == sum(initial(terms))
