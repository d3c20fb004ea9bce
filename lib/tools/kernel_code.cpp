#include "tools/kernel_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

struct WorkItemFunction {
  std::string_view name;
  /// CUDA's variable of the same meaning.
  std::string_view variable;
  /// What stands for it in an index's pattern.
  char letter;
};

constexpr WorkItemFunction work_item_functions[] = {{"get_global_id", "", 'i'},
                                                    {"get_global_size", "", 'n'},
                                                    {"get_group_id", "blockIdx", 'g'},
                                                    {"get_local_id", "threadIdx", 't'},
                                                    {"get_local_size", "blockDim", 'l'}};

const WorkItemFunction* work_item_function(std::string_view word) {
  const auto* found = std::ranges::find_if(work_item_functions, [&](const WorkItemFunction& each) {
    return each.name == word || each.variable == word;
  });
  return found != std::end(work_item_functions) ? found : nullptr;
}

/// Whether the code on either side of a variable gives it a value.
bool is_assigned(std::string_view before, std::string_view after) {
  const size_t equals = after.find_first_not_of("+-*/%|&^");
  return after.starts_with("++") || after.starts_with("--") || before.ends_with("++") ||
         before.ends_with("--") || after.starts_with("<<=") || after.starts_with(">>=") ||
         (equals != after.npos && after[equals] == '=' && !after.starts_with("=="));
}

}  // namespace

KernelCode::KernelCode(const SourceOutline& outline, const std::string& kernel)
    : outline_(outline), code_(outline.code_reached_from(kernel)), without_blanks_(code_) {
  std::erase_if(without_blanks_, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
}

bool KernelCode::mentions(std::string_view word) const { return has_word(code_, word); }

bool KernelCode::asks_for(std::string_view function, size_t dimension) const {
  const std::string_view variable = work_item_function(function)->variable;
  return without_blanks_.find(fmt::format("{}({}", function, dimension)) != std::string::npos ||
         (!variable.empty() && has_word(code_, fmt::format("{}.{}", variable, "xyz"[dimension])));
}

/// The text of a macro, or the value of a variable that is assigned once.
std::optional<std::string_view> KernelCode::sole_value_of(std::string_view name) const {
  std::optional<std::string_view> value = outline_.macro_text(name);
  for (const std::string_view use : uses_of(code_, name)) {
    const std::string_view after = code_after(code_, use);
    if (!is_assigned(code_before(code_, use), after)) continue;
    if (value || after[0] != '=') return std::nullopt;
    value = after.substr(1, after.find_first_of(",;") - 1);
  }
  return value;
}

/// An index with its variables written out and its casts left out. An id is `i`, an extent `n`, a number `1`,
/// and any other name `?`.
std::string KernelCode::pattern_of(std::string_view expression, const Names& extents, size_t depth) const {
  constexpr size_t deepest = 4;
  std::string pattern;
  for (std::string_view rest = trim(expression); !rest.empty(); rest = trim(rest)) {
    const std::string_view word = leading_word(rest);
    const char first = rest[0];
    rest.remove_prefix(std::max<size_t>(word.size(), 1));
    if (word.empty() || (first >= '0' && first <= '9')) {
      pattern += word.empty() ? first : '1';
    } else if (const WorkItemFunction* function = work_item_function(word)) {
      pattern += function->letter;
      const size_t last = word == function->name ? rest.find(')') : rest.find_first_of("xyz");
      rest.remove_prefix(last == rest.npos ? rest.size() : last + 1);
    } else if (extents.contains(word)) {
      pattern += 'n';
    } else if (word != "size_t" && word != "unsigned" && !Type::builtin(word)) {
      const auto value = depth < deepest ? sole_value_of(word) : std::nullopt;
      pattern += value ? "(" + pattern_of(*value, extents, depth + 1) + ")" : "?";
    }
  }
  constexpr std::pair<std::string_view, std::string_view> same[] = {
      {"()", ""},   {"(g)", "g"},   {"(l)", "l"},     {"(t)", "t"},      {"(n)", "n"},
      {"(1)", "1"}, {"g*l+t", "i"}, {"l*g+t", "i"},   {"t+g*l", "i"},    {"t+l*g", "i"},
      {"(i)", "i"}, {"n*i", "i*n"}, {"(i*n)", "i*n"}, {"i+i*n", "i*n+i"}};
  for (const auto& [from, to] : same) pattern = replace_all(std::move(pattern), from, to);
  return pattern;
}

bool KernelCode::is_bound_of_id(std::string_view name) const {
  return std::ranges::any_of(uses_of(code_, name), [&](std::string_view use) {
    const std::string_view before = code_before(code_, use);
    const std::string_view after = code_after(code_, use);
    const std::string_view sign = has_word(after.substr(0, after.find(';')), "return") ? ">=" : "<";
    return before.ends_with(sign) &&
           pattern_of(trailing_word(trim(before.substr(0, before.size() - sign.size()))), {}) == "i";
  });
}

size_t KernelCode::most_factors(const Names& extents) const {
  size_t most = 0;
  for (std::string_view rest = code_; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find_first_of("[];{}"));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    const bool multiplies_by_call = has_word(part, "mad24") || has_word(part, "mul24");
    std::set<std::string_view> factors;
    for (const std::string_view word : words_in(part)) {
      if (!extents.contains(word) && word != "get_global_size") continue;
      if (multiplies_by_call || code_before(part, word).ends_with('*') ||
          code_after(part, word).starts_with('*'))
        factors.insert(word);
    }
    most = std::max(most, factors.size());
  }
  return most;
}

bool KernelCode::keeps_to_own_element(std::string_view pointer, const Names& extents) const {
  const bool has_rows = asks_for("get_global_id", 1) || asks_for("get_group_id", 1);
  const std::vector<std::string_view> uses = uses_of(code_, pointer);
  return !uses.empty() && std::ranges::all_of(uses, [&](std::string_view use) {
    const std::string_view after = code_after(code_, use);
    if (!after.starts_with('[') || code_before(code_, use).ends_with('&')) return false;
    std::string pattern = pattern_of(enclosed_by_bracket(after), extents);
    std::erase(pattern, '(');
    // Brackets matter only around a factor.
    if (pattern.find(")*") != std::string::npos) return false;
    std::erase(pattern, ')');
    if (pattern.ends_with("+1") || pattern.ends_with("-1")) pattern.resize(pattern.size() - 2);
    if (pattern.starts_with("1+")) pattern.erase(0, 2);
    return pattern == "i" || (has_rows && pattern == "i*n+i");
  });
}

bool KernelCode::points_to_one_struct(std::string_view pointer) const {
  const auto is_followed_by = [&](std::string_view text) {
    return std::ranges::any_of(uses_of(code_, pointer), [&](std::string_view use) {
      return code_after(code_, use).starts_with(text);
    });
  };
  return is_followed_by("->") && !is_followed_by("[") && !is_followed_by("+") && !is_followed_by("= ");
}

/// The type in the last `T*)` of `code` that is wider than a byte.
std::optional<Type> KernelCode::last_cast_in(std::string_view code) const {
  std::optional<Type> last;
  for (const std::string_view word : words_in(code)) {
    const std::string_view after = code_after(code, word);
    if (!after.starts_with('*') || !trim(after.substr(1)).starts_with(')')) continue;
    if (const std::optional<Type> type = outline_.type_named(word); type && type->size() > 1) last = type;
  }
  return last;
}

std::optional<Type> KernelCode::type_cast_to(std::string_view pointer) const {
  const std::vector<std::string_view> uses = uses_of(code_, pointer);
  for (const std::string_view use : uses) {
    const std::string_view before = code_before(code_, use);
    if (auto type = last_cast_in(before.substr(before.find_last_of(";{}[=,") + 1))) return type;
  }
  // Bytes that are never read as bytes are cast later, under another name.
  const auto is_subscripted = [&](std::string_view use) { return code_after(code_, use).starts_with('['); };
  return std::ranges::any_of(uses, is_subscripted) ? std::nullopt : last_cast_in(code_);
}

Scalar KernelCode::pixel_scalar(std::string_view image) const {
  constexpr std::pair<std::string_view, Scalar> kinds[] = {
      {"f", Scalar::f32}, {"h", Scalar::f32}, {"ui", Scalar::u8}, {"i", Scalar::i32}};
  // A helper may know the image by another name.
  for (const std::string& argument : {fmt::format("{},", image), std::string()}) {
    for (const auto& [suffix, scalar] : kinds) {
      if (without_blanks_.find(fmt::format("_image{}({}", suffix, argument)) != std::string::npos)
        return scalar;
    }
  }
  return Scalar::f32;
}

}  // namespace clpipe::core
