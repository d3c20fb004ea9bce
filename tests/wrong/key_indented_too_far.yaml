steps:
  - print: hello
      when: true
