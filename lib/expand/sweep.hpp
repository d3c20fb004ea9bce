#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "device/device_info.hpp"
#include "expand/case.hpp"

namespace clpipe::core {

/// `-p NAME=VALUE` or `--sweep NAME=VALUES`.
struct Override {
  std::string name;
  std::string text;
  bool is_axis = false;
};

/// Whether `-p NAME=...` has anything to set in this pipeline.
bool is_settable(const Pipeline& pipeline, std::string_view name);
std::vector<std::string> settable_names(const Pipeline& pipeline);

/// The cases of one pipeline, made one at a time.
class Sweep {
 public:
  /// Overrides of names that the pipeline lacks are passed over. With no device, a `where` that asks about it
  /// keeps every case, and an axis that does throws Unresolved. A mistake is thrown as an input error.
  Sweep(std::shared_ptr<const Pipeline> pipeline, const std::vector<Override>& overrides,
        const DeviceInfo* device, Diagnostics& warnings);

  /// After `where`.
  size_t size() const;
  /// No two have the same id.
  Case operator[](size_t index) const;

 private:
  struct Axes;
  std::shared_ptr<const Axes> axes_;
};

}  // namespace clpipe::core
