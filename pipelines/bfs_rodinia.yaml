description: Searches an undirected graph breadth-first, from a text file in the format of Rodinia's bfs.
params:
  input: {text: data/graph.txt}
  n: vertices[0]
  source: middle[0]
constants: {UNREACHED: 2 ** 30}
memory:                         # the file has a count, the vertices, the source, a count and the edges
  vertices: {type: int, init: {file: "${input}", format: table, count: 1}}
  spans: {type: int2, init: {file: "${input}", format: table, skip: 1, count: n}}
  middle: {type: int, init: {file: "${input}", format: table, skip: 1 + 2 * n, count: 2}}
  edges: {type: int2, init: {file: "${input}", format: table, skip: 3 + 2 * n, count: "middle[1]"}}
  depth: {type: int, shape: n, init: 0 if i == source else UNREACHED}
  next: {type: int, shape: n, init: depth}
  found: {type: int, init: [1]}
functions:
  nearest(v): min(depth[edges[e].x] for e in range(spans[v].x, spans[v].x + spans[v].y))
kernels:
  advance: {file: ../kernels/bfs_frontier.cl, global: n}
steps:
  - loop: n
    as: level
    while: found[0] > 0
    steps:
      - {fill: found, with: 0}
      - run: advance
      - {copy: next, to: depth}
verify:
  - name: each vertex is one step deeper than its nearest neighbour
    buffer: depth
    equals: 0 if i == source else UNREACHED if spans[i].y == 0 else min(UNREACHED, 1 + nearest(i))
