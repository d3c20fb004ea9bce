params: {n: 1}
memory: {a: {type: uchar, init: [n]}}
verify: [assert: "a[0] == n"]
sweep: {n: [1, 256, 2, 300]}
