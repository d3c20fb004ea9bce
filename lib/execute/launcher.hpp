#pragma once

#include <memory>
#include <span>
#include <vector>

#include "bind/step_values.hpp"
#include "execute/kernel_call.hpp"
#include "execute/workspace.hpp"

namespace clpipe::core {

/// Launches one `run` step, as often as it comes round. It evaluates again only the sizes and arguments that
/// can have changed.
class Launcher {
 public:
  Launcher(const LaunchStep& step, Workspace& workspace, bool records_event);

  /// Evaluates sizes and arguments. False if the launch has no items, and is to be skipped.
  bool prepare();
  void submit() { call_.submit(workspace_.queues(), step_.kernel, records_event_); }

  /// Of the launch that has been prepared.
  std::span<const KernelCall::Memory> memory() { return call_.memory(); }
  const Signature& signature() const { return call_.signature(); }
  /// Whether no real that is passed by value is a NaN or an infinity.
  bool has_finite_values() const;

 private:
  /// Where one of the call's memory arguments comes from.
  struct Source {
    const Argument::Memory* argument = nullptr;
    /// These three are copied from `argument`, so that a launch need not reach into it.
    BufferRef buffer;
    bool is_computed = false;
    bool is_fixed = false;
    std::unique_ptr<Storage> computed_copy;
  };

  void set_argument(size_t index);
  void set_element(size_t index, const RegionFormula& element);
  void locate(Source& source, KernelCall::Memory& memory);

  const LaunchStep& step_;
  Workspace& workspace_;
  KernelCall call_;
  bool records_event_;
  bool has_fixed_size_;
  bool has_fixed_regions_ = true;
  bool is_first_ = true;
  /// The indices of the values and local sizes that must be evaluated at each launch.
  std::vector<size_t> varying_;
  /// One for each of the call's memory arguments.
  std::vector<Source> sources_;
  std::vector<std::unique_ptr<Sampler>> samplers_;
};

}  // namespace clpipe::core
