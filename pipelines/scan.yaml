description: Computes running sums in three launches, for up to GROUP * GROUP terms.
params:
  n: 10_000
  blocks: ceil_div(n, GROUP)
constants: {GROUP: 128}
memory:
  terms:
    type: int
    shape: n
    init: randint(-100, 100)
  sums: {type: int, shape: n}
  totals: {type: int, shape: blocks}
  carries: {type: int, shape: blocks}
  grand_total: {type: int, shape: 1}
kernels:
  scan_blocks: {file: ../kernels/scan.cl, groups: blocks, local: GROUP}
  add_carries: {file: ../kernels/scan.cl, groups: blocks, local: GROUP}
steps:
  - run: scan_blocks
  - run: scan_blocks            # the same kernel scans the blocks' totals
    groups: 1
    args: [totals, blocks, carries, grand_total]
  - run: add_carries
verify:
  - name: each sum adds one term to the sum before it
    buffer: sums
    equals: terms + (sums[i - 1] if i > 0 else 0)
  - assert: grand_total[0] == sum(terms)
