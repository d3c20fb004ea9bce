kernels:
  k:
    source: |
      __kernel void k() {
#if 1
      }
steps: [run: k]
