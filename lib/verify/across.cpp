#include "verify/across.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "bind/weak_checks.hpp"
#include "expand/declarations.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <variant>

namespace clpipe::core {
namespace {

void add_recorded_names(const std::vector<StepSpec>& steps, std::set<std::string, std::less<>>& names) {
  for (const StepSpec& step : steps) {
    for_each_body(step, [&](const std::vector<StepSpec>& body) { add_recorded_names(body, names); });
    const auto* record = std::get_if<RecordSpec>(&step.action);
    if (record == nullptr) continue;
    for (const Assignment& each : record->values) names.insert(each.name.text);
  }
}

/// The names of a group. The axis, each recorded value and whatever else differs between the members is an
/// array over them.
class GroupScope final : public Scope, public Context {
 public:
  GroupScope(std::span<const GroupMember> members, const DeviceInfo* device, TimeLimit* limit,
             Diagnostics& diagnostics)
      : members_(members),
        pipeline_(*members[0].chosen.pipeline),
        device_(device),
        limit_(limit),
        diagnostics_(diagnostics),
        first_(members[0].chosen, device, diagnostics, limit) {
    add_recorded_names(pipeline_.steps, recorded_);
  }

  std::optional<Symbol> find(std::string_view name, const Location& where) override {
    if (const auto known = std::ranges::find(arrays_, name, &Array::name); known != arrays_.end())
      return known->symbol;
    const bool is_axis = name == pipeline_.across->axis.text;
    if (!is_axis && recorded_.contains(name)) return add_array(name, recorded_values(name, where));
    if (first_.role_of(name) == "memory") {
      fail_input(where, fmt::format("'{}' is memory, which 'across' does not see", name),
                 {"keep the value that it needs with a 'record' step"});
    }
    std::optional<Symbol> own = first_.find(name, where);
    if (!own) return std::nullopt;
    std::vector<Number> values;
    for_each_member([&](Declarations& names) {
      const Symbol symbol = *names.find(name, where);
      if (const auto* number = std::get_if<Number>(&symbol)) return values.push_back(*number);
      if (std::get<TextSymbol>(symbol).text != std::get<TextSymbol>(*own).text) fail_varying(name, where);
    });
    if (is_axis && recorded_.contains(name) && members_[0].result != nullptr &&
        recorded_values(name, where) != values)
      fail_input(where, fmt::format("'{}' is both the axis and a recorded value", name),
                 {"give the record another name"});
    if (values.empty() || (!is_axis && std::ranges::count(values, values[0]) == std::ssize(values)))
      return own;
    return add_array(name, std::move(values));
  }

  std::optional<Type> find_type(std::string_view name, const Location& where) override {
    std::optional<Type> own = first_.find_type(name, where);
    if (first_.role_of(name) != "type") return own;
    for_each_member([&](Declarations& names) {
      if (names.find_type(name, where) != own) fail_varying(name, where);
    });
    return own;
  }

  Number device_fact(std::string_view name, const Location& where) override {
    return first_.device_fact(name, where);
  }
  std::vector<std::string> names() const override {
    std::vector<std::string> all = first_.names();
    all.insert(all.end(), recorded_.begin(), recorded_.end());
    return all;
  }
  void warn(const Location& where, std::string message, std::vector<std::string> notes) override {
    // With no results, the kinds of the recorded values are a guess.
    if (members_[0].result != nullptr) diagnostics_.warn(where, std::move(message), std::move(notes));
  }
  Number variable(size_t slot, const Location& where) override { return first_.variable(slot, where); }
  const std::byte* read(BufferRef buffer, Range /*elements*/) override {
    return std::as_bytes(std::span(arrays_[buffer.id].bits)).data();
  }
  void check_time_limit() override { first_.check_time_limit(); }

  /// A line of headings, and one for each member: the axis, and the arrays that have been used.
  std::vector<std::string> table() const {
    constexpr size_t most_rows = 100;
    const std::string& axis = pipeline_.across->axis.text;
    std::vector<std::string> lines(1 + std::min(members_.size(), most_rows));
    const auto add_column = [&](const std::string& heading, FunctionRef<std::string(size_t)> cell) {
      std::vector<std::string> cells = {heading};
      for (size_t k = 1; k < lines.size(); ++k) cells.push_back(cell(k - 1));
      const size_t width = std::ranges::max(cells, {}, &std::string::size).size();
      for (size_t k = 0; k < lines.size(); ++k) lines[k] += fmt::format("  {:>{}}", cells[k], width);
    };
    add_column(axis, [&](size_t k) {
      return value_text(std::ranges::find(members_[k].chosen.settings, axis, &Setting::name)->shown);
    });
    for (const Array& array : arrays_) {
      if (array.name != axis) add_column(array.name, [&](size_t k) { return to_string(array.values[k]); });
    }
    if (members_.size() > most_rows) lines.emplace_back("  ...");
    return lines;
  }

 private:
  struct Array {
    std::string name;
    std::vector<Number> values;
    BufferSymbol symbol;
    /// The values, in the symbol's type.
    std::vector<uint64_t> bits;
  };

  [[noreturn]] static void fail_varying(std::string_view name, const Location& where) {
    fail_input(
        where,
        fmt::format("'{}' differs between the members of the group, and only numbers make an array", name),
        {"keep the number that it stands for with a 'record' step"});
  }

  void for_each_member(FunctionRef<void(Declarations&)> visit) const {
    for (const GroupMember& member : members_) {
      Declarations names(member.chosen, device_, diagnostics_, limit_);
      visit(names);
    }
  }

  std::vector<Number> recorded_values(std::string_view name, const Location& where) const {
    std::vector<Number> values;
    for (const GroupMember& member : members_) {
      if (member.result == nullptr) return std::vector(members_.size(), Number());
      const auto& records = member.result->records;
      const auto found = std::ranges::find(records, name, &std::pair<std::string, Number>::first);
      if (found == records.end())
        fail_input(where, fmt::format("'{}' did not record '{}'", member.result->id, name));
      values.push_back(found->second);
    }
    return values;
  }

  BufferSymbol add_array(std::string_view name, std::vector<Number> values) {
    const auto has = [&](Kind kind) { return std::ranges::count(values, kind, &Number::kind) > 0; };
    const auto is_negative = [](Number value) { return value.as_real() < 0; };
    const bool are_reals =
        has(Kind::real) || (has(Kind::unsigned_integer) && std::ranges::any_of(values, is_negative));
    const Scalar scalar = are_reals ? Scalar::f64 : has(Kind::unsigned_integer) ? Scalar::u64 : Scalar::i64;
    Array array{.name = std::string(name),
                .symbol = {arrays_.size(), std::string(name), scalar, {values.size()}}};
    for (const Number value : values)
      array.bits.push_back(are_reals ? Number::of_real(value.as_real()).bits : value.bits);
    array.values = std::move(values);
    return arrays_.emplace_back(std::move(array)).symbol;
  }

  std::span<const GroupMember> members_;
  const Pipeline& pipeline_;
  const DeviceInfo* device_;
  TimeLimit* limit_;
  Diagnostics& diagnostics_;
  Declarations first_;
  std::set<std::string, std::less<>> recorded_;
  /// By BufferSymbol::id.
  std::deque<Array> arrays_;
};

/// Returns whether it looked at anything.
bool check_in_group(const CheckSpec& spec, GroupScope& scope, CheckResult& check) {
  if (spec.name) check.name = TextFormula(*spec.name, scope).evaluate(scope);
  if (spec.when && !Formula(*spec.when, scope).evaluate_warning_of_nan(scope).is_true()) return false;
  const auto& assertion = std::get<Expression>(spec.test);
  const Formula condition(assertion, scope);
  warn_if_compared_with_itself(condition, scope);
  warn_if_not_a_condition(assertion, scope);
  const Verdict verdict = condition.judge(scope, true);
  check.status = verdict.holds ? Status::passed : Status::failed;
  if (verdict.holds) return verdict.looked;
  check.explanation = {verdict.met_nan ? "the assertion compares a NaN" : "the assertion is false"};
  for (const std::vector<std::string>& lines : {verdict.explanation, scope.table()})
    check.explanation.insert(check.explanation.end(), lines.begin(), lines.end());
  return true;
}

}  // namespace

void check_across(std::span<const GroupMember> members, const DeviceInfo* device, TimeLimit* limit,
                  CaseResult& result) {
  Diagnostics diagnostics;
  GroupScope scope(members, device, limit, diagnostics);
  bool has_looked = false;
  Fault fault = Fault::input;
  for (const CheckSpec& spec : members[0].chosen.pipeline->across->checks) {
    CheckResult& check = result.checks.emplace_back(
        CheckResult{std::get<Expression>(spec.test).spelling, spec.where.path(), spec.where.line()});
    if (limit != nullptr) limit->restart();
    try {
      diagnostics.attempt([&] { has_looked |= check_in_group(spec, scope, check); });
    } catch (Error& error) {
      error.place_at(spec.where);
      diagnostics.add(error.diagnostic());
      fault = error.fault();
      break;
    }
  }

  const auto failed = std::ranges::count(result.checks, Status::failed, &CheckResult::status);
  result.status = failed > 0 ? Status::failed : Status::passed;
  result.unchecked = !has_looked && !diagnostics.has_errors();
  if (failed > 0) result.message = fmt::format("{} of {} checks failed", failed, result.checks.size());
  if (result.unchecked) result.message = "no check looked at anything";
  for (const Diagnostic& each : diagnostics.sorted()) {
    each.severity == Severity::error ? add_error(result, fault, Message::from(each))
                                     : result.messages.push_back(Message::from(each));
  }
}

void preflight_across(std::span<const GroupMember> members, Diagnostics& diagnostics) {
  GroupScope scope(members, nullptr, nullptr, diagnostics);
  for (const CheckSpec& spec : members[0].chosen.pipeline->across->checks) {
    diagnostics.attempt([&] {
      if (spec.name) static_cast<void>(TextFormula(*spec.name, scope));
      if (spec.when && Formula(*spec.when, scope).constant() == Number::of_bool(false)) return;
      static_cast<void>(Formula(std::get<Expression>(spec.test), scope));
    });
  }
}

}  // namespace clpipe::core
