defines:
  JOINED: left ## right
steps:
  - print: pass #1
  - print: pass # 2 is a plain comment
  - prnt: end
