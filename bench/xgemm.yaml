# clpipe tune bench/xgemm.yaml -p clblast=PATH/TO/CLBlast -j 8
description: CLBlast's matrix product, unchanged, over the 120,800 configurations that CLBlast's own tuner samples.
params: {n: 1024, clblast: {text: CLBlast}}
constants: {MWG: 64, NWG: 64, KWG: 16, MDIMC: 8, NDIMC: 8, MDIMA: 8, NDIMB: 8, KWI: 2, VWM: 1, VWN: 1,
            STRM: 0, STRN: 0, SA: 0, SB: 0}
memory:
  a: {type: float, shape: [n, n], init: "uniform(-1, 1)"}
  b: {type: float, shape: [n, n], init: "uniform(-1, 1)"}
  c: {type: float, shape: [n, n]}
kernels:
  Xgemm:
    file:
      - ${clblast}/src/kernels/common.opencl
      - ${clblast}/src/kernels/level3/xgemm_part1.opencl
      - ${clblast}/src/kernels/level3/xgemm_part2.opencl
      - ${clblast}/src/kernels/level3/xgemm_part3.opencl
      - ${clblast}/src/kernels/level3/xgemm_part4.opencl
    groups: [n / MWG, n / NWG]
    args: [n, n, n, 1, 0, a, b, c, 0, 0]
    flops: 2 * n ** 3
steps: [run: Xgemm]
verify:
  - buffer: c
    equals: {python: "numpy:tensordot", args: [b, a, [0, 0]]}    # a worker computes it once
    tolerance: {norm: 2 * sqrt(n) * epsilon(float)}
sweep: {
  MWG: [16, 32, 64, 128], NWG: [16, 32, 64, 128], KWG: [16, 32],
  MDIMC: [8, 16, 32], NDIMC: [8, 16, 32], MDIMA: [8, 16, 32], NDIMB: [8, 16, 32],
  VWM: [1, 2, 4, 8], VWN: [1, 2, 4, 8], STRM: [0, 1], STRN: [0, 1], SA: [0, 1], SB: [0, 1],
  where: "MWG % (MDIMC * VWM) == 0 and NWG % (NDIMC * VWN) == 0 and MWG % (MDIMA * VWM) == 0 and
    NWG % (NDIMB * VWN) == 0 and KWG % (MDIMC * NDIMC / MDIMA) == 0 and KWG % (MDIMC * NDIMC / NDIMB) == 0"}
