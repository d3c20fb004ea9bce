steps:
  - print: pasted from a web page
