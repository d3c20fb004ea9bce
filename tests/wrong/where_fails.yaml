params: {n: 1}
verify: [assert: n > 0]
sweep: {n: range(3), where: 6 % n == 0}
