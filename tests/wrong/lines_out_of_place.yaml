steps:
  - print: one
  : two
---
params: {n: 1}
- print: one
---
params:
  n: 1
// the steps
---
params:
    n:
  m: 1
