#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expand/sweep_scope.hpp"

namespace clpipe::core {

/// One value of an axis or of `-p`.
struct AxisValue {
  Setting setting;
  /// In ids.
  std::string label;
  std::string spelling;
  /// A number that depends on an axis, so that `setting.shown` is its spelling until there is a case.
  bool varies = false;
};

/// Throws Unresolved if an axis's value asks about a device that is not there.
AxisValue make_value(const Name& name, Settable kind, const SourceText& source,
                     const std::filesystem::path& folder, const SweepScope& scope, bool is_axis);

/// The values that one name takes in one map of a sweep. Their labels differ.
class SweepAxis {
 public:
  SweepAxis(const SweepSpec::Axis& spec, Settable kind, std::filesystem::path folder,
            const SweepScope& scope);

  const std::string& name() const { return name_.text; }
  const Location& where() const { return name_.where; }
  uint64_t size() const { return range_ ? range_->count : values_.size(); }
  AxisValue operator[](uint64_t index) const;

  /// The places of the values whose labels `text` starts with.
  std::vector<uint64_t> places_starting(std::string_view text) const;
  std::string label(uint64_t index) const { return range_ ? to_string(number(index)) : values_[index].label; }

  /// Keeps only the values equal to `wanted`.
  void narrow_to(const AxisValue& wanted);
  /// Set if the values are numbers of one kind that depend on no axis; `number` then gives them.
  std::optional<Kind> number_kind() const;
  Number number(uint64_t index) const;

 private:
  void read_range(const SourceText& source, const SweepScope& scope);

  Name name_;
  Settable kind_;
  std::filesystem::path folder_;
  std::vector<AxisValue> values_;
  std::optional<IntegerRange> range_;
  Location range_where_;
};

}  // namespace clpipe::core
