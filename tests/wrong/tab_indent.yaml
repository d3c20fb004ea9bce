memory:
	a: {type: float, shape: 4}
verify: [assert: true]
