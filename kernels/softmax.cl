// One work-item for each row.
__kernel void softmax(__global const float* x, __global float* y, int columns) {
  const size_t start = get_global_id(0) * columns;
  float largest = -INFINITY, total = 0;
  for (int k = 0; k < columns; ++k) largest = fmax(largest, x[start + k]);
  for (int k = 0; k < columns; ++k) total += exp(x[start + k] - largest);
  for (int k = 0; k < columns; ++k) y[start + k] = exp(x[start + k] - largest) / total;
}
