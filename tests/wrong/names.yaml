params: {n: 1, i: 2, seed: 3, my-size: 4}
constants: {n: 2, W: 8}
defines: {W: wide}
types: {float: double, S: {struct: {"links[4]": int}}}
steps:
  - {loop: 3, as: lane, steps: [print: hello]}
  - set: {pi: 3}
