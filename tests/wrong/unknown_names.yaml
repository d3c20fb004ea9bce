params: {size: 4}
types: {Real: flaot}
memory:
  values: {type: float, shape: szie}
  other: {type: Real, shape: size}
  third: {type: float, shape: 4, init: sqr(i)}
kernels:
  scale: {file: parts/scale.cl, global: device.compute_unit}
steps:
  - run: scael
  - swap: [other, valeus]
  - loop: 2
    as: k
    steps: [print: hello]
  - print: ${k}
verify:
  - {buffer: thrid, equals: 0}
  - assert: sum(values) == sum(other)
