#include "tree_sum.h"

// q = A p, where A has `diagonal` on its diagonal and -1 on either side of it.
__kernel void multiply(__global const T* p, __global T* q, T diagonal) {
  const size_t i = get_global_id(0);
  const T left = i > 0 ? p[i - 1] : 0;
  const T right = i + 1 < get_global_size(0) ? p[i + 1] : 0;
  q[i] = diagonal * p[i] - left - right;
}

// Launch it as a single work-group.
__kernel void inner_product(__global const T* u, __global const T* v, uint n, __global T* product,
                            __local T* tree) {
  T part = 0;
  for (size_t i = get_local_id(0); i < n; i += get_local_size(0)) part += u[i] * v[i];
  const T sum = tree_sum(part, tree);
  if (get_local_id(0) == 0) *product = sum;
}

// y = keep y + scale x
__kernel void combine(__global T* y, T keep, __global const T* x, T scale) {
  const size_t i = get_global_id(0);
  y[i] = keep * y[i] + scale * x[i];
}
