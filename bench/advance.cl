__kernel void advance(__global const uint* now, __global uint* next, uint t) {
  const size_t i = get_global_id(0);
  next[i] = now[i] + t;
}
