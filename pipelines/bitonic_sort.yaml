description: Sorts random keys with a bitonic network, one launch for each layer.
params: {log_n: 10}
memory:
  keys:
    type: uint
    shape: 2 ** log_n
    init: randint(0, 2 ** 32)
kernels:
  order_pairs:
    file: ../kernels/bitonic_sort.cl
    global: len(keys) / 2
steps:
  - loop: range(1, log_n + 1)
    as: merge
    steps:
      - loop: merge
        as: layer
        steps:
          - run: order_pairs
            args:
              length: 2 ** merge
              distance: 2 ** (merge - 1 - layer)
verify:
  - buffer: keys
    equals: sorted(initial(keys))
