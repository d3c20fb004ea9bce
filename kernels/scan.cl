// Writes the running sums within each work-group's block, and the block's total.
__kernel void scan_blocks(__global const int* terms, uint n, __global int* sums, __global int* totals) {
  __local int block[GROUP];
  const size_t i = get_global_id(0);
  const size_t me = get_local_id(0);
  int sum = i < n ? terms[i] : 0;
  for (size_t reach = 1; reach < GROUP; reach *= 2) {
    block[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me >= reach) sum += block[me - reach];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < n) sums[i] = sum;
  if (me == GROUP - 1) totals[get_group_id(0)] = sum;
}

// Adds to each block everything that comes before it. `carries` holds the running sums of the totals.
__kernel void add_carries(__global int* sums, uint n, __global const int* carries) {
  const size_t i = get_global_id(0);
  const size_t block = get_group_id(0);
  if (i < n && block > 0) sums[i] += carries[block - 1];
}
