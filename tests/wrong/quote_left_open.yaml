steps:
  - print: "first
  - print: second
  - print: third"
verify:
  - asert: 1 == 1
