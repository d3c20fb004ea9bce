// The hand-written CUDA host that clpipe is measured against. Each mode does the work of launches.yaml, checks
// the answer, and prints the seconds that the work took and the device's name.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr unsigned small = 64;

__global__ void bump(unsigned* a) { a[threadIdx.x] += 1; }

void check(bool is_right, const char* what) {
  if (is_right) return;
  std::fprintf(stderr, "cuda_host: %s\n", what);
  std::exit(1);
}

void check(cudaError_t status) { check(status == cudaSuccess, cudaGetErrorString(status)); }

void launch(unsigned* a, unsigned count, cudaStream_t stream) {
  for (unsigned k = 0; k < count; ++k) bump<<<1, small, 0, stream>>>(a);
}

/// Building the graph is part of the work, as it is for clpipe.
void replay(unsigned* a, unsigned count, cudaStream_t stream) {
  constexpr unsigned nodes = 100;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch(a, nodes, stream);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  for (unsigned k = 0; k < count / nodes; ++k) check(cudaGraphLaunch(executable, stream));
  launch(a, count % nodes, stream);
}

int main(int count, char** words) {
  check(count == 4, "usage: cuda_host DEVICE graph|plain N");
  const int device = std::stoi(words[1]);
  const bool as_graph = std::string(words[2]) == "graph";
  const unsigned launches = std::stoul(words[3]);
  cudaDeviceProp facts{};
  cudaStream_t stream = nullptr;
  unsigned* a = nullptr;
  check(cudaSetDevice(device));
  check(cudaGetDeviceProperties(&facts, device));
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&a, small * sizeof *a));
  launch(a, 1, stream);

  // A short loop is repeated, and its median counts.
  std::vector<double> seconds(as_graph ? 1 : 501);
  for (double& taken : seconds) {
    check(cudaMemsetAsync(a, 0, small * sizeof *a, stream));
    check(cudaStreamSynchronize(stream));
    const auto start = std::chrono::steady_clock::now();
    (as_graph ? replay : launch)(a, launches, stream);
    check(cudaStreamSynchronize(stream));
    taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::vector<unsigned> values(small);
  check(cudaMemcpy(values.data(), a, small * sizeof *a, cudaMemcpyDeviceToHost));
  check(values == std::vector<unsigned>(small, launches), "the answer is wrong");
  std::sort(seconds.begin(), seconds.end());
  std::printf("%.9f %s\n", seconds[seconds.size() / 2], facts.name);
}
