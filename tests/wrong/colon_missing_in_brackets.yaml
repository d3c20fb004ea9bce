params: {n = 4}
memory: {a {type: float, shape: 4}}
verify:
  - {buffer: a, equals: {file: a.bin, offset 4}}
  - buffer: a
    equals: 0,
