steps:
  - run: scale, global: 4
