#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "memory/storage.hpp"
#include "program/built_program.hpp"

namespace clpipe::core {

/// A kernel with its size and arguments, which last from one launch to the next. Pipelines, the library's
/// Kernel and `probe` all launch through it. It checks a launch against the device's limits, brings its
/// memory to the device, and orders it among the other commands. After the first launch it allocates nothing.
class KernelCall {
 public:
  /// What a pointer or an image is given.
  struct Memory {
    size_t index = 0;
    /// For messages and traces.
    std::string_view name;
    Location where;
    Storage* storage = nullptr;
    Range bytes;
    bool writes = false;
  };

  KernelCall(BuiltProgram& program, const Signature& signature, const DeviceInfo& device);

  const Signature& signature() const { return signature_; }
  const Kernel& kernel() const { return *kernel_; }

  void set_size(const LaunchSize& size);
  void set_value(size_t index, std::span<const std::byte> bytes);
  void set_local(size_t index, size_t bytes);
  void set_sampler(size_t index, Sampler& sampler) { launch_.arguments[index] = Launch::Sampling(sampler); }
  void set_null(size_t index) { launch_.arguments[index] = Launch::Memory(); }
  /// The other pointers, and the images.
  std::vector<Memory>& memory() { return memory_; }

  const Launch::Value& value(size_t index) const { return std::get<Launch::Value>(launch_.arguments[index]); }

  /// Each throws an input error. `check_limits` costs nothing unless the work-group or local memory has
  /// changed.
  void check_limits();
  void check_overlaps() const;

  /// It must have work-items. `name` and `records_event` are as in Submission.
  void submit(Queues& queues, std::string_view name, bool records_event);

 private:
  void check_group_items(size_t limit, std::string_view whose) const;

  const Signature& signature_;
  const DeviceInfo& device_;
  std::unique_ptr<Kernel> kernel_;
  Launch launch_;
  std::vector<Memory> memory_;
  /// One for each of `memory_`.
  std::vector<Touch> touches_;
  bool is_within_limits_ = false;
};

}  // namespace clpipe::core
