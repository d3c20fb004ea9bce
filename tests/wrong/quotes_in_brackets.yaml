memory: {a: {type: int, shape: [2, 2], init: i}}
steps:
  - {copy: a[0, :], to: a[1, :]}
  - {print: largest is ${max(a[0], a[1])}}
  - {set: {m: a[0] > 1 ? 2 : 3}}
  - {print: one, two, three}
  - {print: result: ok}
verify: [assert: a[3] == 3, {buffer: a[1:], equals: i}]
