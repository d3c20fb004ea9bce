#include "capture/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "base/text.hpp"
#include "base/wire.hpp"
#include "data/convert.hpp"
#include "expr/expression.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

// In a step's text these stand for its memory and its terms, in order. A packed RealScale follows the last.
constexpr char memory_mark = '\1';
constexpr char integer_mark = '\2';
constexpr char inserted_mark = '\3';
constexpr char real_mark = '\4';

constexpr int64_t largest_term = int64_t{1} << 40;
constexpr size_t most_inline_scalars = 16;

Number stored_value(Scalar scalar, const char* bytes) {
  return load_value(scalar, reinterpret_cast<const std::byte*>(bytes));
}

/// Whether a pipeline that computes `value` stores these bytes.
bool stores_as(double value, Scalar scalar, const char* bytes) {
  std::array<std::byte, sizeof(double)> stored{};
  return store_value(Number::of_real(value), scalar, stored.data()) &&
         std::memcmp(stored.data(), bytes, size_of(scalar)) == 0;
}

double scaled_value(const RealScale& scale, int64_t count) {
  return (scale.first + static_cast<double>(count) * scale.unit) / scale.divisor;
}

/// One value, or a list of the scalars of some elements.
std::string scalar_list(const Type& type, std::string_view elements) {
  std::vector<std::string> values;
  for (size_t at = 0; at < elements.size(); at += type.size()) {
    for (const Slot& slot : type.slots())
      values.push_back(scalar_text(slot.scalar, &elements[at + slot.offset]));
  }
  const bool are_equal = std::ranges::count(values, values.front()) == std::ssize(values);
  return are_equal ? values.front() : "[" + join(values, ", ") + "]";
}

bool is_constant_term(const FoldedStep::Term& term) {
  return std::ranges::all_of(term.strides, [](int64_t stride) { return stride == 0; });
}

std::string term_text(const FoldedStep::Term& term, const std::vector<std::string>& variables) {
  std::string text = term.base != 0 || is_constant_term(term) ? std::to_string(term.base) : "";
  for (size_t depth = term.strides.size(); depth-- > 0;) {
    const int64_t stride = term.strides[depth];
    if (stride == 0) continue;
    text += text.empty() ? (stride < 0 ? "-" : "") : (stride < 0 ? " - " : " + ");
    text += (std::abs(stride) == 1 ? "" : fmt::format("{} * ", std::abs(stride))) + variables[depth];
  }
  return text;
}

std::string real_text(FoldedStep::Term term, RealScale scale, const std::vector<std::string>& variables) {
  if (is_constant_term(term)) {
    std::array<std::byte, sizeof(double)> stored{};
    static_cast<void>(
        store_value(Number::of_real(scaled_value(scale, term.base)), scale.scalar, stored.data()));
    return scalar_text(scale.scalar, reinterpret_cast<const char*>(stored.data()));
  }
  // A quotient of exact integers is the same real in any terms, so common zeroes can go.
  int64_t common = term.base;
  for (const int64_t stride : term.strides) common = std::gcd(common, stride);
  for (; scale.divisor > 1 && common % 10 == 0; common /= 10) {
    scale.divisor /= 10;
    term.base /= 10;
    for (int64_t& stride : term.strides) stride /= 10;
  }
  const auto literal = [](double value) { return to_literal(Number::of_real(value)); };
  std::string text = term_text(term, variables);
  if ((scale.unit != 1 || scale.divisor != 1) && text.find(' ') != std::string::npos) text = "(" + text + ")";
  if (scale.unit != 1) text += " * " + literal(scale.unit);
  if (scale.first != 0) text = literal(scale.first) + " + " + text;
  return scale.divisor != 1 ? text + " / " + literal(scale.divisor) : text;
}

}  // namespace

std::string UniqueNames::take(std::string_view wanted) {
  std::string stem(wanted);
  std::ranges::replace_if(stem, [](char c) { return !is_word_character(c) || (c & 0x80) != 0; }, '_');
  if (stem.empty() || (stem[0] >= '0' && stem[0] <= '9')) stem.insert(0, "_");
  std::string name = stem;
  for (size_t count = 2; is_reserved(name) || lower_case(name) == "null" || !taken_.insert(name).second;
       ++count)
    name = fmt::format("{}_{}", stem, count);
  return name;
}

std::string yaml_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_word_character(c) || std::string_view("./-=").find(c) != std::string::npos;
  };
  if (text.size() > 1 && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += static_cast<unsigned char>(c) < ' ' ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  }
  return quoted + '"';
}

std::string scalar_text(Scalar scalar, const char* bytes) {
  const Number value = stored_value(scalar, bytes);
  if (!is_real(scalar)) {
    const bool is_lowest = scalar == Scalar::i64 && value.as_long() == INT64_MIN;
    return is_lowest ? "-9223372036854775807 - 1" : to_string(value);
  }
  if (std::isnan(value.as_real())) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes, size_of(scalar));
    return fmt::format("as_{}({:#x})", name_of(scalar), bits);
  }
  // A literal is read as a double first, and rounding twice can miss.
  const std::string shortest = to_literal(value, scalar);
  return stores_as(std::strtod(shortest.c_str(), nullptr), scalar, bytes) ? shortest : to_literal(value);
}

bool holds_nan(const Type& type, std::string_view elements) {
  return std::ranges::any_of(type.slots(), [&](const Slot& slot) {
    for (size_t at = slot.offset; is_real(slot.scalar) && at < elements.size(); at += type.size()) {
      if (std::isnan(stored_value(slot.scalar, &elements[at]).as_real())) return true;
    }
    return false;
  });
}

std::optional<std::string> inline_data(const Type& type, std::string_view elements) {
  const size_t size = type.size();
  const bool are_alike = elements.substr(size) == elements.substr(0, elements.size() - size);
  if (are_alike) elements = elements.substr(0, size);
  if (elements.size() / size * type.slots().size() > most_inline_scalars * (are_alike ? 4 : 1))
    return std::nullopt;
  // An expression cannot give a signalling NaN, so one is spelled only if it comes back the same.
  for (size_t at = 0; at < elements.size(); at += size) {
    for (const Slot& slot : type.slots()) {
      const char* bytes = &elements[at + slot.offset];
      if (is_real(slot.scalar) && !stores_as(stored_value(slot.scalar, bytes).as_real(), slot.scalar, bytes))
        return std::nullopt;
    }
  }
  if (!type.is_struct()) return scalar_list(type, elements);
  if (!are_alike) return std::nullopt;
  std::vector<std::string> values;
  for (const Field& field : type.fields()) {
    if (field.type.is_struct() || (field.count && !field.type.is_scalar())) return std::nullopt;
    const size_t length = field.type.size() * field.count.value_or(1);
    const std::string list = scalar_list(field.type, elements.substr(field.offset, length));
    values.push_back(field.name + ": " +
                     (field.count && list.starts_with('[') ? "{repeat: " + list + "}" : list));
  }
  return "{fields: {" + join(values, ", ") + "}}";
}

std::optional<int64_t> RealScale::count_for(const char* bytes) const {
  const double count = std::round((stored_value(scalar, bytes).as_real() * divisor - first) / unit);
  if (!(std::fabs(count) < largest_term)) return std::nullopt;
  const auto whole = static_cast<int64_t>(count);
  // Without its `first`, the formula for 0 steps of a negative unit would give -0.
  if (whole == 0 && first == 0 && unit < 0) return std::nullopt;
  return stores_as(scaled_value(*this, whole), scalar, bytes) ? std::optional(whole) : std::nullopt;
}

StepText& StepText::operator<<(std::string_view text) {
  step_.text += text;
  return *this;
}

StepText& StepText::operator<<(const StepText& other) {
  step_.memory.insert(step_.memory.end(), other.step_.memory.begin(), other.step_.memory.end());
  step_.terms.insert(step_.terms.end(), other.step_.terms.begin(), other.step_.terms.end());
  return *this << other.step_.text;
}

StepText& StepText::memory(size_t slot) {
  step_.text += memory_mark;
  step_.memory.push_back(slot);
  return *this;
}

StepText& StepText::integer(int64_t value) {
  if (value <= -largest_term || value >= largest_term)
    return *this << scalar_text(Scalar::i64, reinterpret_cast<const char*>(&value));
  step_.text += integer_mark;
  step_.terms.push_back({value});
  return *this;
}

StepText& StepText::inserted(int64_t value) {
  step_.text += inserted_mark;
  step_.terms.push_back({value});
  return *this;
}

StepText& StepText::real(const RealScale& scale, int64_t count) {
  step_.text += real_mark + pack(scale.scalar) + pack(std::array{scale.first, scale.unit, scale.divisor});
  step_.terms.push_back({count});
  return *this;
}

std::string spelled_step(const FoldedStep& step, FunctionRef<std::string(size_t)> memory_name,
                         const std::vector<std::string>& variables) {
  auto memory = step.memory.begin();
  auto term = step.terms.begin();
  std::string text;
  for (size_t at = 0; at < step.text.size(); ++at) {
    switch (step.text[at]) {
      case memory_mark: text += memory_name(*memory++); break;
      case integer_mark: text += term_text(*term++, variables); break;
      case inserted_mark:
        text +=
            is_constant_term(*term) ? term_text(*term, variables) : "${" + term_text(*term, variables) + "}";
        ++term;
        break;
      case real_mark: {
        Unpacker packed(std::string_view(step.text).substr(at + 1));
        const RealScale scale{packed.next<Scalar>(), packed.next<double>(), packed.next<double>(),
                              packed.next<double>()};
        text += real_text(*term++, scale, variables);
        at += sizeof(Scalar) + 3 * sizeof(double);
        break;
      }
      default: text += step.text[at];
    }
  }
  return text;
}

}  // namespace clpipe::core
