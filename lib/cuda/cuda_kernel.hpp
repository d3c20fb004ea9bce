#pragma once

#include "cuda/context.hpp"
#include "cuda/node.hpp"

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace clpipe::core {

/// Loaded PTX or a cubin.
class CudaModule {
 public:
  /// Null if the driver refuses the image, and then `log` says why.
  static std::shared_ptr<CudaModule> load(CudaContext& context, const std::string& image, std::string& log);

  CudaModule(CudaContext& context, CUmodule module) : context_(context), module_(module) {}
  CudaModule(const CudaModule&) = delete;
  ~CudaModule();

  CudaContext& context() const { return context_; }
  CUmodule handle() const { return module_; }
  CUfunction function(const std::string& name) const;

 private:
  CudaContext& context_;
  CUmodule module_;
};

/// A kernel of CUDA C++, or one of OpenCL C whose PTX has been rewritten. It turns a Launch into CUDA's
/// launches.
class CudaKernel final : public Kernel {
 public:
  /// The most blocks that a grid has along y and z.
  static constexpr size_t most_blocks = 65535;

  CudaKernel(std::shared_ptr<CudaModule> module, const std::string& name, SourceLanguage language,
             const DeviceInfo& device);

  size_t max_work_group_size() const override { return max_threads_; }
  size_t own_local_memory() const override { return own_shared_bytes_; }
  void add_symbol(const std::string& module_name, const std::string& source_name) override;

  /// OpenCL C is launched in parts of at most `split_at` groups along y and z. A launch that the driver would
  /// refuse is an error here, since the driver may not see it until later.
  void submit(const Launch& launch, size_t lane, size_t split_at = most_blocks);

 private:
  struct Symbol {
    std::string name;
    CUdeviceptr address = 0;
    size_t size = 0;
  };

  void set_size(const LaunchSize& size);
  size_t shared_bytes_of(std::span<const Launch::Argument> arguments);
  void copy_symbols(std::span<const Launch::Argument> sources, size_t lane);
  NodeWriter write_node(const CudaGeometry& geometry, std::span<const Launch::Argument> arguments);

  std::shared_ptr<CudaModule> module_;
  CudaContext& context_;
  CUfunction function_;
  bool is_opencl_;
  size_t max_threads_ = 0;
  size_t own_shared_bytes_ = 0;
  size_t max_shared_bytes_;
  bool has_opted_in_ = false;
  std::vector<Symbol> symbols_;
  /// The last launch's size, and the block and the counts of groups that follow from it.
  std::optional<LaunchSize> size_;
  std::array<uint32_t, 3> block_{};
  std::array<size_t, 3> groups_{};
};

}  // namespace clpipe::core
