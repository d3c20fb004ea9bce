params: {a: b + 1, b: c + 1, c: a + 1, d: a}
verify: [assert: d > 0]
