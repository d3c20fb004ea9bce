#include "expand/sweep_axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <unordered_set>
#include <utility>
#include <variant>

#include "base/text.hpp"
#include "pipeline/functions.hpp"

namespace clpipe::core {
namespace {

bool is_same_number(Number a, Number b) {
  if (a.kind == Kind::real || b.kind == Kind::real) return a == b || a.as_real() == b.as_real();
  return a.bits == b.bits && (a.as_real() < 0) == (b.as_real() < 0);
}

bool is_same_value(const AxisValue& a, const AxisValue& b) {
  const auto* first = std::get_if<Number>(&a.setting.shown);
  const auto* second = std::get_if<Number>(&b.setting.shown);
  return first != nullptr && second != nullptr ? is_same_number(*first, *second) : a.spelling == b.spelling;
}

}  // namespace

AxisValue make_value(const Name& name, Settable kind, const SourceText& source,
                     const std::filesystem::path& folder, const SweepScope& scope, bool is_axis) {
  const std::string spelling(kind == Settable::number || kind == Settable::type ? trim(source.text)
                                                                                : source.text);
  AxisValue value{
      {name.text, parse_setting(kind, source, folder, scope.functions()), spelling}, spelling, spelling};
  if (is_axis) value.setting.axis = name.where;
  const auto* expression = std::get_if<Expression>(&value.setting.value);
  if (expression == nullptr) return value;
  Number number = expression->value;
  try {
    value.varies = expression->form != Expression::Form::literal &&
                   !scope.evaluate([&](Declarations& names) { number = names.evaluate(*expression); });
  } catch (const Unresolved&) {
    if (is_axis) throw;
    return value;
  } catch (Error& error) {
    error.place_at(source.where);
    throw;
  }
  if (value.varies) return value;
  value.setting.shown = number;
  const bool is_float = expression->form == Expression::Form::literal && expression->text == "f";
  value.label = to_string(number, is_float ? Scalar::f32 : Scalar::f64);
  return value;
}

SweepAxis::SweepAxis(const SweepSpec::Axis& spec, Settable kind, std::filesystem::path folder,
                     const SweepScope& scope)
    : name_(spec.name), kind_(kind), folder_(std::move(folder)) {
  if (!spec.is_list && kind != Settable::type && spells_range(spec.values[0])) {
    read_range(spec.values[0], scope);
    return;
  }
  std::unordered_set<std::string> labels;
  std::unordered_set<std::string> spellings;
  for (const SourceText& source : spec.values) {
    AxisValue value = make_value(name_, kind, source, folder_, scope, true);
    if (!spellings.insert(value.spelling).second) {
      fail_input(source.where, fmt::format("the axis '{}' has this value twice", name()),
                 {"to repeat a case with other random numbers, sweep 'seed'"});
    }
    // 64 and device.max_work_group_size may agree on one device only, and 1 and 1.0 differ as constants.
    if (labels.contains(value.label)) value.label = value.spelling;
    while (!labels.insert(value.label).second) value.label += fmt::format("#{}", values_.size() + 1);
    values_.push_back(std::move(value));
  }
}

void SweepAxis::read_range(const SourceText& source, const SweepScope& scope) {
  const Expression call = Inliner(scope.functions())(parse_expression(source));
  range_where_ = source.where;
  if (!call.is_call("range")) fail_input(source.where, "an axis takes one range(...), or a list of values");
  if (!scope.evaluate([&](Declarations& names) { range_ = RangeFormula(call, names).evaluate(names); })) {
    fail_input(source.where, "a range in a sweep cannot depend on an axis",
               {"give it the widest range, and drop cases with 'where'"});
  }
  if (size() == 0) {
    fail_input(source.where, fmt::format("the axis '{}' has no values, so there would be no case", name()));
  }
}

AxisValue SweepAxis::operator[](uint64_t index) const {
  if (!range_) return values_[index];
  const Number value = number(index);
  const std::string text = to_string(value);
  Setting setting{name(), Expression{.value = value, .where = range_where_, .spelling = text}, value,
                  where()};
  if (kind_ != Settable::number) {
    setting.value = parse_setting(kind_, {text, range_where_}, folder_, {});
    setting.shown = text;
  }
  return {std::move(setting), text, text};
}

std::vector<uint64_t> SweepAxis::places_starting(std::string_view text) const {
  std::vector<uint64_t> places;
  for (size_t k = 0; k < values_.size(); ++k) {
    if (text.starts_with(values_[k].label)) places.push_back(k);
  }
  int64_t value = 0;
  if (!range_ || std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc())
    return places;
  const __int128_t place = (__int128_t{value} - range_->start) / range_->step;
  if (place >= 0 && place < size() && (*range_)[static_cast<uint64_t>(place)] == value)
    places.push_back(static_cast<uint64_t>(place));
  return places;
}

void SweepAxis::narrow_to(const AxisValue& wanted) {
  if (!range_) {
    std::erase_if(values_, [&](const AxisValue& value) { return !is_same_value(value, wanted); });
    return;
  }
  // A range is in order, so its nearest value is found by halving.
  const auto* shown = std::get_if<Number>(&wanted.setting.shown);
  const double target = shown != nullptr ? shown->as_real() : std::strtod(wanted.spelling.c_str(), nullptr);
  uint64_t low = 0;
  for (uint64_t high = size(); low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    const double value = number(middle).as_real();
    (range_->step > 0 ? value < target : value > target) ? low = middle + 1 : high = middle;
  }
  for (; low < size() && number(low).as_real() == target; ++low) {
    if (is_same_value((*this)[low], wanted)) values_.push_back((*this)[low]);
  }
  range_.reset();
}

std::optional<Kind> SweepAxis::number_kind() const {
  if (kind_ != Settable::number) return std::nullopt;
  if (range_) return Kind::integer;
  const bool is_uniform = std::all_of(values_.begin(), values_.end(), [&](const AxisValue& value) {
    return !value.varies && std::get<Number>(value.setting.shown).kind == number(0).kind;
  });
  return is_uniform ? std::optional(number(0).kind) : std::nullopt;
}

Number SweepAxis::number(uint64_t index) const {
  return range_ ? Number::of_long((*range_)[index]) : std::get<Number>(values_[index].setting.shown);
}

}  // namespace clpipe::core
