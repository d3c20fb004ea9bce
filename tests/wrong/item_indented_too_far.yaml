requires:
  - cl_khr_fp64
    - cl_khr_fp16
verify: [assert: true]
