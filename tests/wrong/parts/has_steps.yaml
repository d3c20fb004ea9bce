params: {n: 4 +}
steps: [print: not here]
