steps:
  - print: "C:\data\new"
