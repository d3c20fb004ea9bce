// Gives the depth `level + 1` to each unreached neighbour of a vertex of depth `level`. A vertex's `spans` are
// the first of its edges and their number, and an edge is a neighbour and a weight.
__kernel void advance(__global const int2* spans, __global const int2* edges, __global const int* depth,
                      __global int* next, int level, __global int* found) {
  const size_t vertex = get_global_id(0);
  if (depth[vertex] != level) return;
  for (int edge = spans[vertex].x; edge < spans[vertex].x + spans[vertex].y; ++edge) {
    const int neighbour = edges[edge].x;
    if (depth[neighbour] == UNREACHED && atomic_xchg(&next[neighbour], level + 1) == UNREACHED) atomic_inc(found);
  }
}
