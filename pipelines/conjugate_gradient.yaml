description: Solves the tridiagonal system A x = b by conjugate gradients, until the residual is small.
params: {n: 256, diagonal: 2.125, most_passes: 200}
types: {T: float}
memory:
  b: {type: T, shape: n, init: "uniform(-1, 1)"}
  x: {type: T, shape: n, init: 0}
  r: {type: T, shape: n, init: b}       # the residual
  p: {type: T, shape: n, init: b}       # the direction of search
  q: {type: T, shape: n}                # A p
  product: {type: T, shape: 1}
kernels:
  multiply: {file: &source ../kernels/conjugate_gradient.cl, global: n}
  combine: {file: *source, global: n}
  inner_product: {file: *source, groups: 1, local: 64, args: {tree: {local: 64}}}
steps:
  - set: {rr: sum(b * b), goal: 1e-11 * rr}
  - loop: most_passes                   # using up the passes fails the case
    until: rr < goal
    steps:
      - run: multiply
      - {run: inner_product, args: {u: p, v: q}}
      - set:
          alpha: rr / product[0]
      - {run: combine, args: [x, 1, p, alpha]}
      - {run: combine, args: [r, 1, q, -alpha]}
      - {run: inner_product, args: {u: r, v: r}}
      - set:
          beta: product[0] / rr
          rr: product[0]
      - {run: combine, args: [p, beta, r, 1]}
verify:
  - name: A x equals b
    buffer: b
    equals: diagonal * x - (x[i - 1] if i > 0 else 0) - (x[i + 1] if i < n - 1 else 0)
    tolerance: {norm: 2e-5}
