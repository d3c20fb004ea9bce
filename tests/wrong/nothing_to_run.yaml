params: {n: 4}
steps: []
