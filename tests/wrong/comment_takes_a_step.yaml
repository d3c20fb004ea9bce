steps: [print: pass #1, print: done
  ]
