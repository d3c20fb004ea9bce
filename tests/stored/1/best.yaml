# The winners of `clpipe tune`. --cases-from runs them.
cases:
  - pipeline: "stored"
    device: "pthread-haswell-AMD EPYC"
    id: "stored[by=4]"
    aim: 4.0
    unchecked: false
    params: {"by": 4}
