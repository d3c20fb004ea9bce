__kernel void scale(__global const float* x, __global float* y, float by) {
  y[get_global_id(0)] = by * x[get_global_id(0)];
}
