description: Passes n uints to a Python function, and takes them back.
params: {n: 1024}
memory:
  a: {type: uint, shape: n, init: i}
  b: {type: uint, shape: n}
steps:
  - fill: b
    with: {python: "numpy:asarray", args: [a]}
verify:
  - {buffer: b, equals: i}
