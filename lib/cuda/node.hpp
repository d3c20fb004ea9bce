#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "cuda/driver.hpp"
#include "replay/replayer.hpp"

// A ReplayNode's kernel is a CUfunction. Its words are a CudaGeometry, and then each argument: a word that
// counts its words, and those.

namespace clpipe::core {

struct CudaGeometry {
  std::array<uint32_t, 3> grid{1, 1, 1};
  std::array<uint32_t, 3> block{1, 1, 1};
  uint64_t shared_bytes = 0;
};

class NodeWriter {
 public:
  static constexpr size_t geometry_words = sizeof(CudaGeometry) / sizeof(uint64_t);

  NodeWriter(ReplayNode& node, CUfunction function, const CudaGeometry& geometry) : words_(node.words) {
    node.kernel = function;
    words_.resize(geometry_words);
    std::memcpy(words_.data(), &geometry, sizeof geometry);
  }

  NodeWriter& add(uint64_t word) {
    words_.push_back(1);
    words_.push_back(word);
    return *this;
  }

  NodeWriter& add(std::span<const std::byte> bytes) {
    const size_t count = (bytes.size() + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    words_.push_back(count);
    words_.resize(words_.size() + count);
    std::memcpy(&words_[words_.size() - count], bytes.data(), bytes.size());
    return *this;
  }

 private:
  std::vector<uint64_t>& words_;
};

/// The launch as the driver takes it. The result points into `node` and `arguments`.
inline CUDA_KERNEL_NODE_PARAMS read_node(const ReplayNode& node, std::vector<void*>& arguments) {
  CudaGeometry geometry;
  std::memcpy(static_cast<void*>(&geometry), node.words.data(), sizeof geometry);
  arguments.clear();
  for (size_t at = NodeWriter::geometry_words; at < node.words.size(); at += 1 + node.words[at])
    arguments.push_back(const_cast<uint64_t*>(&node.words[at + 1]));
  const auto& [grid, block, shared_bytes] = geometry;
  return {
      static_cast<CUfunction>(node.kernel), grid[0],         grid[1], grid[2], block[0], block[1], block[2],
      static_cast<unsigned>(shared_bytes),  arguments.data()};
}

}  // namespace clpipe::core
