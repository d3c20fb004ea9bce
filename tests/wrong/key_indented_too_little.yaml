steps:
  - loop: 3
  steps:
      - print: again
