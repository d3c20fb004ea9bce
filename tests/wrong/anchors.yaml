x-quiet: &quiet {timed: false}
steps:
  - {<<: *qiuet, print: hello}
---
steps: &again [steps: *again]
---
steps: [{<<: 3, print: hello}]
