description: Checks a CUDA port against its OpenCL original. Both run in one case, on the same memory.
params: {n: 10_000, group: 64, blocks: "ceil_div(n, group)"}
types: {T: float}
memory:
  values: {type: T, shape: n, init: "uniform(0, 1)"}
  old: {type: T, shape: blocks}
  new: {type: T, shape: blocks}
kernels:
  original:
    file: ../../kernels/reduction.cl
    entry: reduce
    groups: blocks
    local: group
    args: [values, n, old, {local: group}]
  port:
    file: ../../kernels/reduction.cu
    entry: block_sums
    groups: blocks
    local: group
    shared_bytes: group / 32 * sizeof(T)
    args: [values, new, n]
steps: [run: original, run: port]
verify:
  - {buffer: new, equals: old, tolerance: {rel: 1e-6}}    # they add in different orders
sweep: {group: [32, 256, 1024]}
