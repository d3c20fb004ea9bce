#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// One explicit step of the heat equation on a rod whose ends are held at their temperatures.
__kernel void diffuse(__global const Real* u, __global Real* next, Real rate) {
  const size_t i = get_global_id(0);
  const bool is_end = i == 0 || i == get_global_size(0) - 1;
  next[i] = is_end ? u[i] : u[i] + rate * (u[i - 1] - 2 * u[i] + u[i + 1]);
}
