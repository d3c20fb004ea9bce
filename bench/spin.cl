// Adds `rounds` to each element the slow way: a compiler may not shorten a chain of real additions.
__kernel void spin(__global uint* a, uint rounds, float one) {
  float total = 0;
  for (uint k = 0; k < rounds; ++k) total += one;
  a[get_global_id(0)] += (uint)total;
}
