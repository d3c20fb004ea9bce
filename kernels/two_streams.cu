// Each element takes the value of the next one round the ring.
__global__ void advect(const float* __restrict__ from, float* __restrict__ to, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[(i + 1) % n];
}

template <class T>
__global__ void add_scalar(T* values, T amount) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}
