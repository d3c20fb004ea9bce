// Moves each value one cell towards the start of the ring. Needs ring.cl before it.
__kernel void advect(__global const float* u, __global float* next) {
  next[get_global_id(0)] = neighbour(u, 1);
}
