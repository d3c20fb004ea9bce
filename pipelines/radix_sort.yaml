description: Sorts keys and their indices, four bits a pass, and checks that equal keys keep their order.
params: {n: 10_000, bits: 12, runs: "ceil_div(n, CHUNK)"}
constants: {CHUNK: 64}
memory:
  keys: {type: uint, shape: n, init: "randint(0, 2 ** bits)"}
  order: {type: int, shape: n, init: i}
  next_keys: {type: uint, shape: n}
  next_order: {type: int, shape: n}
  places: {type: int, shape: [16, runs]}
kernels:
  count_digits: {file: ../kernels/radix_sort.cl, global: runs}
  find_places: {file: ../kernels/radix_sort.cl, global: 1, args: [places, len(places)]}
  scatter: {file: ../kernels/radix_sort.cl, global: runs}
steps:
  - loop: range(0, bits, 4)
    as: shift
    steps:
      - {fill: places, with: 0}
      - run: count_digits
      - verify:
          - assert: all(sum(places[digit, :]) == bincount(keys >> shift & 15, 16)[digit] for digit in range(16))
      - run: find_places
      - run: scatter
      - swap: [keys, next_keys]
      - swap: [order, next_order]
verify:
  - {buffer: keys, equals: sorted(initial(keys))}
  - {buffer: order, equals: argsort(initial(keys))}
