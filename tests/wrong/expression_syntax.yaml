params:
  a: 010
  b: 12u
  c: 1 < 2 < 3
  d: max(1, 2
  e: 2 ^^ 3
steps:
  - print: ${a + } and ${b
verify:
  - assert: a = 1
  - assert: "a >\
      (b +* 2)"
