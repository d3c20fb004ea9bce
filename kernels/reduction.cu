// Each block sums its share of the values: first each warp with shuffles, and then the warps' sums.
__global__ void block_sums(const float* values, float* sums, int n) {
  extern __shared__ float warp_sums[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = i < n ? values[i] : 0;
  for (int lanes = warpSize / 2; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0u, sum, lanes);
  if (threadIdx.x % warpSize == 0) warp_sums[threadIdx.x / warpSize] = sum;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int warp = 1; warp < blockDim.x / warpSize; ++warp) sum += warp_sums[warp];
  sums[blockIdx.x] = sum;
}
