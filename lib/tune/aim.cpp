#include "tune/aim.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "expand/declarations.hpp"
#include "pipeline/functions.hpp"

namespace clpipe::core {
namespace {

/// By name. A name has no value if the pipeline records it, but the case at hand did not.
using AimValues = std::map<std::string, std::optional<Number>, std::less<>>;

void add_recorded_names(const std::vector<StepSpec>& steps, std::optional<Number> value, AimValues& values) {
  for (const StepSpec& step : steps) {
    if (const auto* record = std::get_if<RecordSpec>(&step.action)) {
      for (const Assignment& each : record->values) values[each.name.text] = value;
    }
    for_each_body(step, [&](const std::vector<StepSpec>& body) { add_recorded_names(body, value, values); });
  }
}

/// Puts a case's recorded values and its time in front of its declarations.
class AimScope final : public Scope {
 public:
  AimScope(const AimValues& values, Declarations& declarations)
      : values_(values), declarations_(declarations) {}

  std::optional<Symbol> find(std::string_view name, const Location& where) override {
    const auto found = values_.find(name);
    if (found == values_.end()) return declarations_.find(name, where);
    if (!found->second)
      fail_input(where, fmt::format("the aim needs '{}', which this case did not record", name));
    return *found->second;
  }
  std::optional<Type> find_type(std::string_view name, const Location& where) override {
    return declarations_.find_type(name, where);
  }
  Number device_fact(std::string_view name, const Location& where) override {
    return declarations_.device_fact(name, where);
  }
  std::vector<std::string> names() const override {
    std::vector<std::string> all = declarations_.names();
    for (const auto& each : values_) all.push_back(each.first);
    return all;
  }
  void warn(const Location& where, std::string message, std::vector<std::string> notes) override {
    declarations_.warn(where, std::move(message), std::move(notes));
  }

 private:
  const AimValues& values_;
  Declarations& declarations_;
};

Formula compile_aim(const Expression& expression, AimValues values, std::optional<double> seconds,
                    Declarations& declarations) {
  if (seconds) values["time"] = Number::of_real(*seconds);
  AimScope scope(values, declarations);
  const Formula formula(Inliner(declarations.chosen().pipeline->functions)(expression), scope);
  if (!formula.uses().buffers.empty())
    fail_input(expression.where, "an aim cannot read memory",
               {"record the value in a step, and use its name here"});
  return formula.used_as(Scalar::f64, scope);
}

}  // namespace

Aim::Aim(AimSpec spec)
    : spec_(std::move(spec)),
      expression_(parse_expression(SourceText::standalone(spec_.maximizes ? "--maximize" : "--minimize",
                                                          spec_.text.empty() ? "time" : spec_.text))) {
  for_each_name(expression_, [&](const Expression& name) { uses_time_ = uses_time_ || name.text == "time"; });
}

void Aim::check(const Case& chosen, const DeviceInfo& device) const try {
  Diagnostics left_to_the_case;
  Declarations declarations(chosen, &device, left_to_the_case);
  AimValues values;
  add_recorded_names(chosen.pipeline->steps, Number::of_long(1), values);
  if (uses_time_ && !spec_.text.empty() &&
      (values.contains("time") || !declarations.role_of("time").empty())) {
    fail_input(expression_.where,
               "in an aim, 'time' is the time of the steps, but the pipeline has a 'time' of its own",
               {"give the pipeline's another name"});
  }
  compile_aim(expression_, values, uses_time_ ? std::optional(1.0) : std::nullopt, declarations);
} catch (const Unresolved&) {
  // A declaration has a mistake, which the case reports when it runs.
  return;
}

double Aim::value(const Case& chosen, const DeviceInfo& device, const CaseResult& result, double seconds,
                  Diagnostics& warnings) const {
  if (is_time()) return seconds;
  AimValues values;
  add_recorded_names(chosen.pipeline->steps, std::nullopt, values);
  for (const auto& [name, recorded] : result.records) values[name] = recorded;
  Declarations declarations(chosen, &device, warnings);
  const double found =
      compile_aim(expression_, values, uses_time_ ? std::optional(seconds) : std::nullopt, declarations)
          .evaluate(declarations)
          .as_real();
  if (std::isnan(found)) fail_input(expression_.where, "the aim is NaN for this case");
  return found;
}

void Aim::judge(const Case& chosen, const DeviceInfo& device, CaseResult& result) const {
  result.aim.reset();
  if (result.status != Status::passed) return;
  Diagnostics found;
  found.attempt([&] {
    result.aim = value(chosen, device, result, result.bench ? result.bench->whole.median : 0, found);
  });
  if (!result.aim && !found.has_errors()) {
    found.error(expression_.where, "the aim rests on a value that only a running case has",
                {"record the value in a step, and use its name here"});
  }
  for (const Diagnostic& each : found.sorted()) {
    Message message = Message::from(each);
    if (each.severity == Severity::error) {
      add_error(result, Fault::input, std::move(message));
      result.aim.reset();
      result.bench.reset();
    } else if (std::ranges::count(result.messages, message.rendered, &Message::rendered) == 0) {
      result.messages.push_back(std::move(message));
    }
  }
}

bool Aim::may_reach(double wanted_loss, const Case& chosen, const DeviceInfo& device,
                    const CaseResult& result, double seconds, double margin) const {
  bool reaches = true;
  Diagnostics dropped;
  const auto loss_at = [&](double time) {
    return loss(value(chosen, device, result, std::max(time, 1e-9), dropped));
  };
  dropped.attempt(
      [&] { reaches = std::min(loss_at(seconds - margin), loss_at(seconds + margin)) <= wanted_loss; });
  return reaches;
}

}  // namespace clpipe::core
