params: {n: 4, mode: {text: fast}}
functions:
  even(k): odd(k - 1)
  odd(k): even(k - 1)
  bare: 1
  float(x): x
  same(x, x): x
  total(k): sum(k for k in range(3))
  wave(x): sin(x) * amplitude
  plain(x): x
defines:
  F(1): 2
verify:
  - assert: wave(1) > 0
  - assert: plain(1, 2) > 0
  - assert: plain(m) > 0
  - assert: even(2) > 0
  - assert: mode == fast
  - assert: n == "4"
  - assert: contains(mode, 3)
  - assert: device.name > 1
  - {assert: true, name: "${n:q}"}
  - {assert: true, name: "${mode:.2f}"}
