description: Searches a random graph breadth-first from vertex 0, until a level finds nothing new.
params: {n: 2000}
constants: {DEGREE: 4, UNREACHED: 2 ** 30}
memory:
  sources:                      # where each vertex's edges come from
    type: int
    shape: [n, DEGREE]
    init: randint(0, n)
  depth:
    type: int
    shape: n
    init: 0 if i == 0 else UNREACHED
  next: {type: int, shape: n}
  found: {type: int, shape: 1}
kernels:
  expand:
    file: ../kernels/bfs.cl
    global: n
steps:
  - loop: n
    as: level
    until: found[0] == 0
    steps:
      - {fill: found, with: 0}
      - run: expand
      - swap: [depth, next]
  - print: reached ${count(depth < UNREACHED)} of ${n} vertices
verify:
  - assert: depth[0] == 0
  - name: each vertex is one step deeper than its nearest source     # only the true depths satisfy this
    buffer: depth[1:]
    equals: min(UNREACHED, 1 + min(depth[sources[i, edge]] for edge in range(DEGREE)))
