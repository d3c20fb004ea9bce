#include "verify/any_order.hpp"

#include <fmt/core.h>

#include "base/function_ref.hpp"
#include "base/text.hpp"
#include "data/convert.hpp"
#include "data/nan_payloads.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <numeric>
#include <span>

namespace clpipe::core {
namespace {

/// The items of one side that the other lacks. Each is an index, and how often the item is lacking.
struct Surplus {
  static constexpr size_t most_listed = 8;
  std::vector<std::pair<size_t, size_t>> items;
  size_t count = 0;

  std::string listing(FunctionRef<std::string(size_t)> show) const {
    std::vector<std::string> parts;
    for (const auto& [index, times] : std::span(items).first(std::min(items.size(), most_listed)))
      parts.push_back(show(index) + (times > 1 ? fmt::format(" ({} times)", times) : ""));
    if (items.size() > most_listed) parts.emplace_back("...");
    return join(parts, ", ");
  }
};

/// Items from 0 to `expected` are the expected ones, and the `actual` ones follow them. `order` compares two.
void compare_multisets(size_t expected, size_t actual,
                       FunctionRef<std::strong_ordering(size_t, size_t)> order,
                       FunctionRef<std::string(size_t)> show, std::string_view noun, CheckResult& result) {
  std::vector<size_t> items(expected + actual);
  std::iota(items.begin(), items.end(), 0);
  std::stable_sort(items.begin(), items.end(), [&](size_t a, size_t b) { return std::is_lt(order(a, b)); });
  Surplus missing;
  Surplus unexpected;
  for (size_t begin = 0, end = 0; begin < items.size(); begin = end) {
    int64_t balance = 0;
    for (; end < items.size() && std::is_eq(order(items[begin], items[end])); ++end)
      balance += items[end] < expected ? 1 : -1;
    if (balance == 0) continue;
    Surplus& surplus = balance > 0 ? missing : unexpected;
    surplus.items.emplace_back(items[balance > 0 ? begin : end - 1], std::abs(balance));
    surplus.count += std::abs(balance);
  }
  result.elements = actual;
  result.mismatches = std::max(missing.count, unexpected.count);
  if (result.mismatches == 0) return;
  result.explanation = {fmt::format("in any order, {} missing and {} unexpected: got {}, expected {}",
                                    missing.count, unexpected.count, counted(actual, noun), expected)};
  if (missing.count > 0) result.explanation.push_back("missing: " + missing.listing(show));
  if (unexpected.count > 0) result.explanation.push_back("unexpected: " + unexpected.listing(show));
}

/// Bits that are ordered as the values are. Two scalars match exactly if their keys are equal.
uint64_t matching_key(Number value, bool is_expected, bool nan_equal) {
  constexpr uint64_t sign = uint64_t{1} << 63;
  if (value.kind != Kind::real) return value.kind == Kind::unsigned_integer ? value.bits : value.bits ^ sign;
  const double real = value.as_real();
  if (!std::isnan(real)) return real == 0 ? sign : real < 0 ? ~value.bits : value.bits | sign;
  const bool can_match = !is_poison_nan(real) && (!is_expected || nan_equal || is_spelled_nan(real));
  return UINT64_MAX - (can_match ? 0 : is_expected ? 1 : 2);
}

std::vector<std::string_view> printed_lines(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  return text.empty() ? std::vector<std::string_view>() : split(text, '\n');
}

std::string quoted_line(std::string_view line) {
  constexpr size_t longest = 200;
  return fmt::format("\"{}{}\"", printable_line(line.substr(0, longest)), line.size() > longest ? "..." : "");
}

}  // namespace

void compare_in_any_order(const UnorderedComparison& comparison, CheckResult& result) {
  const Type& type = comparison.type;
  const size_t width = comparison.slots.size();
  const size_t expected = comparison.expected.size() / type.size();
  const size_t actual = comparison.actual.size() / type.size();
  const auto value_of = [&](size_t item, const Slot& slot) {
    const std::byte* element = item < expected ? &comparison.expected[item * type.size()]
                                               : &comparison.actual[(item - expected) * type.size()];
    return load_value(slot.scalar, element + slot.offset);
  };
  std::vector<uint64_t> keys;
  keys.reserve((expected + actual) * width);
  for (size_t item = 0; item < expected + actual; ++item) {
    for (const size_t slot : comparison.slots)
      keys.push_back(matching_key(value_of(item, type.slots()[slot]), item < expected, comparison.nan_equal));
  }

  const auto order = [first = keys.data(), width](size_t a, size_t b) {
    return std::lexicographical_compare_three_way(first + a * width, first + (a + 1) * width,
                                                  first + b * width, first + (b + 1) * width);
  };
  const auto show = [&](size_t item) {
    std::vector<std::string> parts;
    bool looks_unwritten = false;
    for (const size_t index : comparison.slots) {
      const Slot& slot = type.slots()[index];
      const Number value = value_of(item, slot);
      parts.push_back((type.is_struct() ? slot.path.substr(1) + ": " : "") + to_string(value, slot.scalar));
      looks_unwritten = looks_unwritten || comparison.poison.matches(value, slot.scalar);
    }
    return (type.is_scalar() ? parts[0] : "(" + join(parts, ", ") + ")") +
           (looks_unwritten ? " (looks unwritten)" : "");
  };
  compare_multisets(expected, actual, order, show, "element", result);
}

std::vector<std::byte> sorted_elements(const Type& type, std::span<const std::byte> elements) {
  std::vector<std::span<const std::byte>> items;
  for (size_t at = 0; at < elements.size(); at += type.size())
    items.push_back(elements.subspan(at, type.size()));
  std::ranges::sort(items, [&](std::span<const std::byte> a, std::span<const std::byte> b) {
    for (const Slot& slot : type.slots()) {
      const auto key = [&](std::span<const std::byte> item) {
        return matching_key(load_value(slot.scalar, &item[slot.offset]), false, true);
      };
      if (key(a) != key(b)) return key(a) < key(b);
    }
    // Values that match can differ in their bytes, as 0 and -0 do.
    return std::ranges::lexicographical_compare(a, b);
  });
  std::vector<std::byte> sorted;
  sorted.reserve(elements.size());
  for (const std::span<const std::byte> item : items) sorted.insert(sorted.end(), item.begin(), item.end());
  return sorted;
}

void compare_output(std::string_view actual, std::string_view expected, bool in_any_order,
                    CheckResult& result) {
  const std::vector<std::string_view> got = printed_lines(actual);
  const std::vector<std::string_view> wanted = printed_lines(expected);
  if (in_any_order) {
    const auto line = [&](size_t item) {
      return item < wanted.size() ? wanted[item] : got[item - wanted.size()];
    };
    return compare_multisets(
        wanted.size(), got.size(), [&](size_t a, size_t b) { return line(a) <=> line(b); },
        [&](size_t item) { return quoted_line(line(item)); }, "line", result);
  }

  // What differs lies between the lines that both start with and those that both end with.
  const size_t first = std::ranges::mismatch(got, wanted).in1 - got.begin();
  const auto skipped = static_cast<ptrdiff_t>(first);
  const size_t tail =
      std::mismatch(got.rbegin(), got.rend() - skipped, wanted.rbegin(), wanted.rend() - skipped).first -
      got.rbegin();
  result.elements = got.size();
  result.mismatches = std::max(got.size(), wanted.size()) - first - tail;
  if (result.mismatches == 0) return;
  result.explanation = {got.empty() ? "no kernel has printed anything"
                                    : fmt::format("the output differs at line {}: got {}, expected {}",
                                                  first + 1, counted(got.size(), "line"), wanted.size())};
  for (const auto& [lines, label] : {std::pair(&wanted, "expected"), std::pair(&got, "     got")}) {
    const size_t end = lines->size() - tail;
    for (size_t k = first; k < std::min(end, first + Surplus::most_listed); ++k)
      result.explanation.push_back(fmt::format("{} line {}: {}", label, k + 1, quoted_line((*lines)[k])));
    if (end > first + Surplus::most_listed) result.explanation.emplace_back("...");
  }
}

}  // namespace clpipe::core
