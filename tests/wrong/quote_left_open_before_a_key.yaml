steps:
  - {print: "one,
     name: two"}
---
steps: [{print: "one},
  {print: "two"}]
