params: {levels: 3}
memory:
  u: {family: levels, as: level, type: int, shape: 8 >> level, init: 0}
  v: {family: 2, as: levels, type: int, shape: 1}
  w: {family: 10000, type: int, shape: 1}
  x: {as: k, type: int, shape: 1}
  y: {type: int, shape: 4, layers: true}
  n: {type: int, init: [1]}
steps:
  - {fill: u, with: 0}
  - {fill: "u[n[0]]", with: 0}
  - {loop: levels, as: l, steps: [{fill: "u[l + 1]", with: 0}]}
  - {loop: "n[0]", as: l, steps: [{fill: "u[l]", with: 0}]}
  - {loop: 20000, as: l, steps: [{fill: "u[l % 2]", with: 0}]}
  - swap: ["u[0]", "u[1]"]
  - swap: ["u[0][:1]", n]
  - {while: true, steps: [print: a]}
  - {append: {a: 1}, to: a.npy}
  - {copy: {reinterpret: n}, to: "u[0]"}
verify:
  - {buffer: n, equals: 1, order: any, tolerance: {abs: 1}}
