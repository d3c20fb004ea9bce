// Gives the depth `level + 1` to each vertex that is not yet reached and has an edge from one of depth
// `level`. A row of `sources` lists where a vertex's edges come from. Each item writes only its own vertex.
__kernel void expand(__global const int* sources, __global const int* depth, __global int* next, int level,
                     __global int* found) {
  const size_t vertex = get_global_id(0);
  bool reached = false;
  if (depth[vertex] == UNREACHED) {
    for (int edge = 0; edge < DEGREE; ++edge) reached |= depth[sources[vertex * DEGREE + edge]] == level;
  }
  next[vertex] = reached ? level + 1 : depth[vertex];
  if (reached) atomic_inc(found);
}
