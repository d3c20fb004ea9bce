#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "device/device_info.hpp"
#include "expand/case.hpp"
#include "expand/sweep_request.hpp"

namespace clpipe::core {

class TimeLimit;
struct Grid;

/// Twenty axes of ten values have more combinations than 64 bits can count.
using SweepIndex = __uint128_t;

/// One combination of values on a sweep's axes.
struct SweepPoint {
  /// Which grid of the sweep it is in. A sweep that is a list of maps has a grid for each.
  uint32_t grid = 0;
  /// From 2, for a case whose id would otherwise be that of an earlier one.
  uint32_t namesake = 0;
  /// Its place in the product of the grid's axes, of which the last varies fastest.
  SweepIndex index = 0;
};

/// The space of one pipeline's cases. It holds only the axes, and makes a case when it is asked for one.
class Sweep {
 public:
  /// Overrides of names that the pipeline lacks are passed over. With no device, an axis that asks about it
  /// throws Unresolved. A mistake is thrown as an input error. `limit` must outlive this.
  /// If there are `saved` cases, it has only those of them that are for this pipeline, which may be none.
  Sweep(std::shared_ptr<const Pipeline> pipeline, const std::vector<Override>& overrides,
        const DeviceInfo* device, TimeLimit* limit = nullptr, std::span<const SavedCase> saved = {});

  static constexpr uint64_t most_listed = 100'000;

  /// Every point that `where` keeps, in order. No two have the same id. Too many is an input error. With no
  /// device, a `where` that asks about it keeps them all.
  std::vector<SweepPoint> list() const;
  /// The same, but too many give no value.
  std::optional<std::vector<SweepPoint>> try_list() const;
  /// Whether it has more points before `where` than a list may hold.
  bool is_large() const;

  // These need no list, and so serve a sweep of any size.
  std::span<const Grid> grids() const;
  /// The point as `list` would give it, or none if `list` would leave it out.
  std::optional<SweepPoint> admit(SweepPoint point) const;
  /// A cheap part of `admit`: if it is true, `where` drops the point with these places on a grid's axes.
  bool rules_out(uint32_t grid, const std::vector<uint64_t>& places) const;
  std::optional<SweepPoint> find(std::string_view wanted) const;

  Case operator[](SweepPoint point) const;
  std::string id(SweepPoint point) const;
  /// Names the cases that differ from a point only on one axis.
  struct GroupName {
    /// The point's id, with `*` for the value on that axis.
    std::string id;
    /// The same whatever order a map of the sweep lists its axes in.
    std::string key;
  };
  /// Empty if the point has no such axis.
  std::optional<GroupName> group_name(SweepPoint point, std::string_view axis) const;

  /// Whether it has every value that the pipeline gives its axes: no override has pinned or replaced one.
  bool is_whole() const;
  /// Those that evaluating the axes and `where` has given so far.
  const Diagnostics& warnings() const;

 private:
  struct Axes;
  std::shared_ptr<Axes> axes_;
};

}  // namespace clpipe::core
