#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "device/device_info.hpp"
#include "expand/case.hpp"
#include "expand/sweep_request.hpp"

namespace clpipe::core {

class TimeLimit;

/// One combination of values on a sweep's axes.
struct SweepPoint {
  /// Which grid of the sweep it is in. A sweep that is a list of maps has a grid for each.
  uint32_t grid = 0;
  /// From 2, for a case whose id would otherwise be that of an earlier one.
  uint32_t namesake = 0;
  /// Its place in the product of the grid's axes, of which the last varies fastest.
  uint64_t index = 0;
};

/// The space of one pipeline's cases. It holds only the axes, and makes a case when it is asked for one.
class Sweep {
 public:
  /// Overrides of names that the pipeline lacks are passed over. With no device, an axis that asks about it
  /// throws Unresolved. A mistake is thrown as an input error. `limit` must outlive this.
  Sweep(std::shared_ptr<const Pipeline> pipeline, const std::vector<Override>& overrides,
        const DeviceInfo* device, TimeLimit* limit = nullptr);

  /// Every point that `where` keeps, in order. No two have the same id. Too many is an input error. With no
  /// device, a `where` that asks about it keeps them all.
  std::vector<SweepPoint> list() const;

  Case operator[](SweepPoint point) const;
  std::string id(SweepPoint point) const;

  /// Whether it has every value that the pipeline gives its axes: no override has pinned or replaced one.
  bool is_whole() const;
  /// Those that evaluating the axes and `where` has given so far.
  const Diagnostics& warnings() const;

 private:
  struct Axes;
  std::shared_ptr<Axes> axes_;
};

}  // namespace clpipe::core
