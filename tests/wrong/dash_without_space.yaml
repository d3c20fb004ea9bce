steps:
  -print: one
