#include "tree_sum.h"

// Leaves one sum for each work-group.
__kernel void reduce(__global const T* terms, uint remaining, __global T* sums, __local T* tree) {
  const size_t i = get_global_id(0);
  const T sum = tree_sum(i < remaining ? terms[i] : 0, tree);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
