params: {n: 1, m: 1}
steps: [record: {error: 1.0 / n}]
sweep: {n: [1, 2]}
across: {axis: m, verify: [output: a]}
---
params: {n: 1}
memory: {a: {type: int, shape: 1, init: 0}}
steps: [record: {error: 1.0 / n}]
sweep: {n: [1, 2]}
across:
  axis: n
  verify:
    - assert: all(eror > 0)
    - assert: error > 0
    - assert: a[0] == 0
