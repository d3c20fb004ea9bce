name: “heat”
steps:
  - print: "hello”
  - {print: ‘bye’}
