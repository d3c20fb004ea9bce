// The parts of a multigrid cycle for -laplacian(u) = f on the unit square, with u = 0 on its edges. A grid of n
// cells a side has n + 1 points a side, and each work-item takes one point.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

bool is_inside(int x, int y, int n) { return x > 0 && x < n && y > 0 && y < n; }

double around(__global const double* u, int at, int n) { return u[at - 1] + u[at + 1] + u[at - n - 1] + u[at + n + 1]; }

// Gauss-Seidel on the points of one colour of a chequerboard, which depend only on those of the other.
__kernel void relax(__global double* u, __global const double* f, int n, int colour) {
  const int x = get_global_id(0), y = get_global_id(1), at = y * (n + 1) + x;
  if (is_inside(x, y, n) && (x + y) % 2 == colour) u[at] = (around(u, at, n) + f[at] / n / n) / 4;
}

// Averages the residual onto the grid of n / 2 cells, as the right side of an equation for the error.
__kernel void coarsen(__global const double* u, __global const double* f, __global double* coarse_f, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (!is_inside(x, y, n / 2)) return;
  double sum = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      const int at = (2 * y + dy) * (n + 1) + 2 * x + dx;
      sum += (2 - dx * dx) * (2 - dy * dy) * (f[at] + (around(u, at, n) - 4 * u[at]) * n * n);
    }
  }
  coarse_f[y * (n / 2 + 1) + x] = sum / 16;
}

// Adds the coarse grid's error to u, interpolated between its points.
__kernel void correct(__global double* u, __global const double* coarse_u, int n) {
  const int x = get_global_id(0), y = get_global_id(1), row = n / 2 + 1;
  if (!is_inside(x, y, n)) return;
  const int left = x / 2, right = (x + 1) / 2, top = y / 2 * row, bottom = (y + 1) / 2 * row;
  u[y * (n + 1) + x] +=
      (coarse_u[top + left] + coarse_u[top + right] + coarse_u[bottom + left] + coarse_u[bottom + right]) / 4;
}
