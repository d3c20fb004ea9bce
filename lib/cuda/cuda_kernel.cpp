#include "cuda/cuda_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <span>
#include <variant>

#include "base/checked.hpp"
#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "cuda/cuda_memory.hpp"
#include "device/choose_block.hpp"
#include "ptx/opencl_rewrite.hpp"

namespace clpipe::core {

std::shared_ptr<CudaModule> CudaModule::load(CudaContext& context, const std::string& image,
                                             std::string& log) {
  const CudaContext::Current current(context);
  std::array<char, 4096> errors{};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes the size in a pointer.
  std::array<void*, 2> values = {errors.data(), reinterpret_cast<void*>(errors.size() - 1)};
  CUmodule module = nullptr;
  const CUresult status = CLPIPE_CUDA_TRY(cuModuleLoadDataEx, &module, image.c_str(), options.size(),
                                          options.data(), values.data());
  if (status == CUDA_SUCCESS) return std::make_shared<CudaModule>(context, module);
  // A context that a kernel has spoilt refuses everything.
  CLPIPE_CUDA(cuCtxSynchronize);
  log = fmt::format("{} {}", cuda_status_name(status), trim(errors.data()));
  return nullptr;
}

CudaModule::~CudaModule() {
  context_.release_when_idle([&] {
    context_.replayer().forget();
    CLPIPE_CUDA(cuModuleUnload, module_);
  });
}

CUfunction CudaModule::function(const std::string& name) const {
  const CudaContext::Current current(context_);
  CUfunction found = nullptr;
  CLPIPE_CUDA(cuModuleGetFunction, &found, module_, name.c_str());
  return found;
}

CudaKernel::CudaKernel(std::shared_ptr<CudaModule> module, const std::string& name, SourceLanguage language,
                       const DeviceInfo& device)
    : module_(std::move(module)),
      context_(module_->context()),
      function_(module_->function(name)),
      is_opencl_(language == SourceLanguage::opencl),
      max_shared_bytes_(device.cuda->max_shared_bytes) {
  const CudaContext::Current current(context_);
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    CLPIPE_CUDA(cuFuncGetAttribute, &value, which, function_);
    return static_cast<size_t>(value);
  };
  max_threads_ = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  own_shared_bytes_ = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
}

void CudaKernel::add_symbol(const std::string& module_name, const std::string& source_name) {
  const CudaContext::Current current(context_);
  Symbol& symbol = symbols_.emplace_back(Symbol{source_name});
  CLPIPE_CUDA(cuModuleGetGlobal, &symbol.address, &symbol.size, module_->handle(), module_name.c_str());
}

void CudaKernel::set_size(const LaunchSize& size) {
  constexpr size_t largest_int = std::numeric_limits<int32_t>::max();
  if (size_ && size_->global == size.global && size_->local == size.local && size_->offset == size.offset)
    return;
  size_.reset();
  const std::array<size_t, 3> block =
      size.local[0] != 0 ? size.local : choose_block(size.global, max_threads_);
  if (block[0] * block[1] * block[2] > max_threads_)
    fail_exceeding_device(Fault::input, {},
                          fmt::format("this kernel's blocks have at most {} threads", max_threads_));
  for (size_t axis = 0; axis < block.size(); ++axis) {
    block_[axis] = static_cast<uint32_t>(block[axis]);
    groups_[axis] = size.global[axis] / block[axis];
    const size_t limit = axis == 0 || is_opencl_ ? largest_int : most_blocks;
    if (groups_[axis] > limit) {
      fail_exceeding_device(Fault::input, {},
                            fmt::format("this launch has {} blocks in dimension {}, over CUDA's limit of {}",
                                        groups_[axis], axis, limit));
    }
    // The kernel gets the first item of each part in 32 bits.
    if (size.offset[axis] + (axis > 0 && groups_[axis] > most_blocks ? size.global[axis] : 0) > largest_int)
      fail_unsupported(
          {},
          fmt::format("this launch cannot run on CUDA: its offset in dimension {} is 2^31 or more", axis));
  }
  size_ = size;
}

size_t CudaKernel::shared_bytes_of(std::span<const Launch::Argument> arguments) {
  size_t bytes = 0;
  for (const Launch::Argument& argument : arguments) {
    if (const auto* local = std::get_if<Launch::Local>(&argument))
      bytes = round_up(bytes, local_alignment) + local->bytes;
  }
  if (bytes > 0 && !has_opted_in_) {
    const CudaContext::Current current(context_);
    CLPIPE_CUDA(cuFuncSetAttribute, function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                static_cast<int>(max_shared_bytes_ - own_shared_bytes_));
    has_opted_in_ = true;
  }
  return bytes;
}

void CudaKernel::copy_symbols(std::span<const Launch::Argument> sources, size_t lane) {
  for (size_t k = 0; k < sources.size(); ++k) {
    const auto* source = static_cast<const CudaBuffer*>(std::get<Launch::Memory>(sources[k]).buffer);
    if (source == nullptr) continue;
    const Symbol& symbol = symbols_[k];
    if (source->size > symbol.size)
      fail_input({}, fmt::format("symbol '{}' has {}, but is given {}", symbol.name,
                                 counted(symbol.size, "byte"), source->size));
    // Only the driver's own copy is sure to reach the cache that constants are read through.
    const CudaContext::Current current(context_);
    CLPIPE_CUDA(cuMemcpyDtoDAsync, symbol.address, source->address, source->size, context_.stream(lane));
  }
}

NodeWriter CudaKernel::write_node(const CudaGeometry& geometry, std::span<const Launch::Argument> arguments) {
  NodeWriter node(context_.replayer().next_node(), function_, geometry);
  size_t local_offset = 0;
  for (const Launch::Argument& argument : arguments) {
    if (const auto* memory = std::get_if<Launch::Memory>(&argument)) {
      node.add(memory->buffer != nullptr ? address_of(*memory->buffer) : 0);
    } else if (const auto* value = std::get_if<Launch::Value>(&argument)) {
      node.add(*value);
    } else if (is_opencl_) {
      node.add(local_offset);
      local_offset += round_up(std::get<Launch::Local>(argument).bytes, local_alignment);
    }
  }
  return node;
}

void CudaKernel::submit(const Launch& launch, size_t lane, size_t split_at) {
  set_size(launch.size);
  const std::span arguments = std::span(launch.arguments).first(launch.arguments.size() - symbols_.size());
  copy_symbols(std::span(launch.arguments).last(symbols_.size()), lane);
  CudaGeometry geometry{.block = block_, .shared_bytes = shared_bytes_of(arguments)};
  LaunchRegisters registers{.rank = static_cast<int32_t>(launch.size.rank)};
  for (std::array<size_t, 3> first{}; first[2] < groups_[2]; first[2] += split_at) {
    for (first[1] = 0; first[1] < groups_[1]; first[1] += split_at) {
      for (size_t axis = 0; axis < first.size(); ++axis) {
        geometry.grid[axis] =
            static_cast<uint32_t>(axis == 0 ? groups_[0] : std::min(split_at, groups_[axis] - first[axis]));
        registers.first_group[axis] = static_cast<int32_t>(first[axis]);
        registers.first_item[axis] =
            static_cast<int32_t>(launch.size.offset[axis] + first[axis] * block_[axis]);
        registers.groups[axis] = static_cast<int32_t>(groups_[axis]);
      }
      NodeWriter node = write_node(geometry, arguments);
      if (is_opencl_) node.add(std::as_bytes(std::span(&registers, 1)));
      context_.replayer().submit(lane);
    }
  }
}

}  // namespace clpipe::core
