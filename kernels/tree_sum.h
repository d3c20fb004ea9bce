// Adds up one value from each item of a work-group, whose size is a power of two. Every item must call it.
T tree_sum(T value, __local T* tree) {
  const size_t me = get_local_id(0);
  tree[me] = value;
  for (size_t active = get_local_size(0) / 2; active > 0; active /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < active) tree[me] += tree[me + active];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return tree[0];
}
