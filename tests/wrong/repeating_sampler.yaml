kernels:
  k: {source: "kernel void k(sampler_t s) {}", global: 1}
steps:
  - {run: k, args: [{sampler: {address: repeat}}]}
  - {run: k, args: [{sampler: {address: mirrored_repeat, coords: pixel}}]}
  - {run: k, args: [{sampler: {address: repeat, coords: normalized}}]}
