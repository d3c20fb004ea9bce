// The pipeline supplies the type T and the constant SIZE.
__global__ void increment(T* counters) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < SIZE; i += gridDim.x * blockDim.x) counters[i] += 1;
}
