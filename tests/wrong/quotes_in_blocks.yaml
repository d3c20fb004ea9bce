params:
  done: 0
  m: done ? 1 : 2
steps:
  - print: total: ${m}
  - print: *** start ***
  - print: [info] ready
  - print: "a" and "b"
  - print: 'it's late'
  - print: > 3 left
  - print: [ready]
  - print: later
    when: !done
  - print: !!str 7
requires:
  - device.is_gpu ? 1 : 0
