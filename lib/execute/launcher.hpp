#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "bind/step_values.hpp"
#include "execute/workspace.hpp"

namespace clpipe::core {

/// Launches one `run` step, as often as it comes round. It has a kernel object of its own, so it sets only
/// the arguments that have changed, and after the first time it allocates nothing.
class Launcher {
 public:
  /// What a pointer or an image is given.
  struct Binding {
    size_t index = 0;
    const Argument* argument = nullptr;
    const Argument::Memory* memory = nullptr;
    /// What a launch needs of `memory`, at hand: the driver's calls leave little of it in the cache.
    BufferRef buffer;
    bool writes = false;
    bool is_sorted = false;
    bool is_fixed = false;
    /// Of the next launch.
    Storage* storage = nullptr;
    Range bytes;
    uint64_t renewals = 0;
    /// What the kernel object holds.
    const Storage* set_storage = nullptr;
    Range set_bytes;
    uint64_t set_renewals = 0;
    std::unique_ptr<Storage> sorted_copy;
  };

  Launcher(const LaunchStep& step, Workspace& workspace, bool feeds);

  /// Evaluates sizes and arguments. False if the launch has no items, and is to be skipped.
  bool prepare();
  void submit();

  std::span<const Binding> bindings() const { return bindings_; }
  /// Whether no real that is passed by value is a NaN or an infinity.
  bool has_finite_values() const;

 private:
  struct ValueSlot {
    size_t index = 0;
    const Argument* argument = nullptr;
    bool is_fixed = false;
    std::vector<std::byte> bytes;
  };
  struct LocalSlot {
    size_t index = 0;
    const Argument::Local* local = nullptr;
    size_t bytes = 0;
  };

  void set_value(ValueSlot& slot);
  bool set_locals();
  void locate(Binding& binding);

  const LaunchStep& step_;
  Workspace& workspace_;
  const DeviceInfo& device_;
  std::unique_ptr<Kernel> kernel_;
  Submission command_;
  LaunchSize size_;
  bool has_fixed_size_;
  bool is_first_ = true;

  std::vector<ValueSlot> values_;
  std::vector<LocalSlot> locals_;
  std::vector<Binding> bindings_;
  std::vector<std::unique_ptr<Sampler>> samplers_;
  /// Pairs of bindings on one buffer, of which one is written.
  std::vector<std::pair<size_t, size_t>> aliases_;
  /// One for each binding.
  std::vector<Touch> touches_;
};

}  // namespace clpipe::core
