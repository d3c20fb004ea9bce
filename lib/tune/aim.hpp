#pragma once

#include <string>

#include "device/device_info.hpp"
#include "expand/case.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// `--minimize` or `--maximize`, as it was typed.
struct AimSpec {
  /// Empty for the default, which is the least time.
  std::string text;
  bool maximizes = false;
};

void fields(auto& visit, AimSpec& spec) {
  visit("text", spec.text);
  visit("maximizes", spec.maximizes);
}

/// What a search judges a case by: an expression over its recorded values, its params and `time`.
class Aim {
 public:
  /// A mistake of syntax is thrown.
  explicit Aim(AimSpec spec);

  const AimSpec& spec() const { return spec_; }
  bool uses_time() const { return uses_time_; }
  /// It is `time` and nothing more.
  bool is_time() const { return expression_.is_name("time"); }
  /// A value of the aim as a number of which less is better.
  double loss(double value) const { return spec_.maximizes ? -value : value; }

  /// Throws for a mistake of names or types, which shows without running the case.
  void check(const Case& chosen, const DeviceInfo& device) const;
  /// Gives a case that has passed its CaseResult::aim, or makes it an error if the aim has no value for it.
  void judge(const Case& chosen, const DeviceInfo& device, CaseResult& result) const;
  /// Whether the case would have no more than this loss if its steps took `margin` seconds more or less than
  /// `seconds`. It throws nothing.
  bool may_reach(double wanted_loss, const Case& chosen, const DeviceInfo& device, const CaseResult& result,
                 double seconds, double margin) const;

 private:
  double value(const Case& chosen, const DeviceInfo& device, const CaseResult& result, double seconds,
               Diagnostics& warnings) const;

  AimSpec spec_;
  Expression expression_;
  bool uses_time_ = false;
};

}  // namespace clpipe::core
