#include "bind/substitution_text.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <variant>

namespace clpipe::core {
namespace {

std::string integer_literal(Number value, std::optional<Scalar> spelled) {
  const bool is_huge = value.kind == Kind::unsigned_integer && value.as_long() < 0;
  const int64_t number = value.as_long();
  const Scalar scalar = spelled.value_or(is_huge                          ? Scalar::u64
                                         : std::in_range<int32_t>(number) ? Scalar::i32
                                                                          : Scalar::i64);
  // `#if` reads the type's name as 0, and so this as a sum.
  if (size_of(scalar) < 4) return fmt::format("(({}){:+})", name_of(scalar), number);
  const std::string suffix = std::string(is_unsigned(scalar) ? "U" : "") + (size_of(scalar) == 8 ? "L" : "");
  if (is_huge || number >= 0) return std::to_string(value.bits) + suffix;
  // The least value has no literal of its own type.
  const int64_t least =
      scalar == Scalar::i32 ? std::numeric_limits<int32_t>::min() : std::numeric_limits<int64_t>::min();
  return number == least ? fmt::format("({}{}-1)", number + 1, suffix)
                         : fmt::format("({}{})", number, suffix);
}

std::string real_literal(double value, Scalar scalar) {
  const bool negative = std::signbit(value);
  if (!std::isfinite(value)) {
    return fmt::format("(({}){}{})", name_of(scalar), negative ? "-" : "",
                       std::isnan(value) ? "NAN" : "INFINITY");
  }
  // The shortest digits that give the same value back.
  std::string text = to_literal(Number::of_real(value), scalar == Scalar::f64 ? Scalar::f64 : Scalar::f32);
  if (scalar != Scalar::f64) text += 'f';
  if (scalar == Scalar::f16) return fmt::format("((half){})", text);
  return negative ? "(" + text + ")" : text;
}

}  // namespace

std::optional<ProgramSpec::Substitution> substitution_of(const Substituted& substituted) {
  ProgramSpec::Substitution macro{.name = substituted.name->text,
                                  .where = substituted.name->where,
                                  .parameters = std::string(substituted.parameters)};
  if (const auto* type = std::get_if<Type>(&substituted.value)) {
    macro.sort = ProgramSpec::Substitution::Sort::type;
    macro.text = type->name();
    if (macro.text == macro.name) return std::nullopt;
  } else if (const auto* text = std::get_if<std::string>(&substituted.value)) {
    if (*text != "false") macro.text = *text == "true" ? "1" : *text;
  } else {
    const auto& [value, spelled, is_unsigned_in_c] = std::get<Substituted::Constant>(substituted.value);
    macro.sort = ProgramSpec::Substitution::Sort::constant;
    macro.text = value.kind == Kind::real ? real_literal(value.as_real(), spelled.value_or(Scalar::f64))
                                          : integer_literal(value, spelled);
  }
  return macro;
}

}  // namespace clpipe::core
