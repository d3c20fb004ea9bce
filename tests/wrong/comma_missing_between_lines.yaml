steps: [
  print: one
  print: two
]
