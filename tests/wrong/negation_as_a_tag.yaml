params: {done: 0}
verify:
  - assert: ! "done"
  - assert: !!done
  - assert: &first ! "done"
