description: Solves Poisson's equation by V-cycles on any number of grids, and checks its order of convergence.
requires: [cl_khr_fp64]
params: {levels: 5, n: 2 ** levels}
functions:
  exact(x, y): sin(pi * x / n) * sin(2 * pi * y / n)
  inner(a): a[1:-1, 1:-1]
  around(a): a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]
  residual(): max(abs(inner(f[0]) + (around(u[0]) - 4 * inner(u[0])) * n * n))
x-grids: &grids {family: levels, as: level, type: double, shape: [(n >> level) + 1, (n >> level) + 1]}
memory:                         # grid 0 is the finest, and the last has one unknown
  u: {<<: *grids, init: 0}
  f: {<<: *grids, init: "5 * pi ** 2 * exact(i1, i0) if level == 0 else 0"}
x-launch: &launch {file: ../kernels/multigrid.cl, groups: ["ceil_div(n >> l, 8)", "ceil_div(n >> l, 8)"], local: [8, 8]}
kernels:
  relax: {<<: *launch, args: ["u[l]", "f[l]", n >> l, colour]}
  coarsen: {<<: *launch, args: ["u[l]", "f[l]", "f[l + 1]", n >> l]}
  correct: {<<: *launch, args: ["u[l]", "u[l + 1]", n >> l]}
steps:
  - loop: 12                    # the cycles that it needs do not grow with the grid
    as: cycle
    while: residual() > 1e-8
    steps:
      - loop: levels - 1
        as: l
        steps:
          - {loop: 2, as: colour, steps: [run: relax]}
          - run: coarsen
          - {fill: "u[l + 1]", with: 0}
      - loop: range(levels - 1, -1, -1)
        as: l
        steps:
          - {run: correct, when: l < levels - 1}
          - {loop: 2, as: colour, steps: [run: relax]}
      - append: {cycle: cycle + 1, residual: residual()}
        to: out/multigrid_${n:04}.csv
  - record: {error: "max(abs(u[0] - exact(i1, i0)))"}
verify:
  - assert: max(abs(u[0] - exact(i1, i0))) < 4.0 / n ** 2
sweep: {levels: [4, 5, 6]}
across:
  axis: levels
  verify:
    - name: the error is of second order
      assert: all(abs(log2(error[:-1] / error[1:]) - 2) < 0.05)
