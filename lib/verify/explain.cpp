#include "verify/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "data/nan_payloads.hpp"
#include "verify/element_test.hpp"

namespace clpipe::core {
namespace {

Mismatch mismatch_of(const Comparison& comparison, const Difference& difference) {
  const BufferSymbol& buffer = comparison.buffer;
  const Slot& slot = buffer.type.slots()[difference.slot];
  return {difference.index, element_name(buffer.name, buffer.shape, difference.index, slot),
          difference.expected, difference.actual, comparison.poison.matches(difference.actual, slot.scalar)};
}

std::string describe(const Comparison& comparison, const Difference& difference) {
  const Mismatch mismatch = mismatch_of(comparison, difference);
  const Scalar scalar = comparison.buffer.type.slots()[difference.slot].scalar;
  std::string text = fmt::format("{}: expected {}, got {}", mismatch.element,
                                 to_string(mismatch.expected, scalar), to_string(mismatch.actual, scalar));
  if (mismatch.looks_unwritten) return text + " (looks unwritten)";
  if (comparison.poison.matches(mismatch.expected, scalar))
    return text + " (the expected value looks unwritten)";
  const long double apart = distance(mismatch.actual, mismatch.expected);
  if (is_real(scalar) && std::isfinite(apart))
    return text + fmt::format(" (off by {:.3g})", static_cast<double>(apart));
  if (std::isnan(mismatch.actual.as_real()) && std::isnan(mismatch.expected.as_real())) {
    return text + " (NaN matches nothing, unless the check says 'nan: equal')";
  }
  return text;
}

std::string headline(const Comparison& comparison, const Differences& differences) {
  const Tolerance& tolerance = comparison.tolerance;
  std::string text =
      fmt::format("{} of {} {}", differences.count, counted(comparison.region.count(), "element"),
                  differences.count == 1 ? "differs" : "differ");
  if (differences.relative_norm) {
    return fmt::format("the relative norm of the difference is {:.3g}, over {:.3g}; {}",
                       *differences.relative_norm, tolerance.norm.value_or(0), text);
  }
  std::vector<std::string> bounds;
  if (tolerance.abs > 0) bounds.push_back(fmt::format("abs {:.3g}", tolerance.abs));
  if (tolerance.rel > 0) bounds.push_back(fmt::format("rel {:.3g}", tolerance.rel));
  if (tolerance.ulp > 0) bounds.push_back(fmt::format("{} ulp", tolerance.ulp));
  if (!bounds.empty()) text += fmt::format(" (tolerance: {})", join(bounds, ", "));
  if (differences.unwritten == 0) return text;
  return text + fmt::format("; {} {} unwritten", differences.unwritten,
                            differences.unwritten == 1 ? "looks" : "look");
}

bool looks_like_rounding(const Comparison& comparison, const Differences& differences) {
  const Tolerance& tolerance = comparison.tolerance;
  if (!differences.worst || tolerance.abs > 0 || tolerance.rel > 0 || tolerance.ulp > 0 || tolerance.norm)
    return false;
  const Difference& worst = *differences.worst;
  return worst.actual.kind == Kind::real &&
         distance(worst.actual, worst.expected) < 1e-4 * std::fabs(worst.expected.as_real());
}

/// The value as messages spell it, so that a float keeps its few digits.
double as_shown(Number value, Scalar scalar) {
  const std::string text = to_string(value, scalar);
  double shown = value.as_real();
  std::from_chars(text.data(), text.data() + text.size(), shown);
  return shown;
}

Preview::Origin origin_of(const Comparison& comparison, size_t cells) {
  const Shape& whole = comparison.buffer.shape;
  const Region& region = comparison.region;
  const size_t rank = region.shape.rank;
  return {.buffer = comparison.buffer.name,
          .shape = {whole.extents.begin(), whole.extents.begin() + whole.rank},
          .planes = rank < 3 ? 1 : region.count() / region.shape.stride(rank - 3),
          .first = region.first,
          .last = region.index(region.count() - 1),
          .indices = std::vector<uint64_t>(cells),
          .paths = std::vector<std::string>(comparison.buffer.type.is_scalar() ? 0 : cells)};
}

/// Axes before the last are stacked as rows.
Preview preview_of(const Comparison& comparison) {
  constexpr size_t most_side = 64;
  constexpr size_t most_points = 256;
  const Shape& shape = comparison.region.shape;
  const Type& type = comparison.buffer.type;
  const size_t count = comparison.region.count();
  const size_t width = shape.rank < 2 || shape[shape.rank - 1] == 1 ? count : shape[shape.rank - 1];
  Preview preview{.width = width, .height = count / width};
  preview.rows = std::min<size_t>(preview.height, most_side);
  preview.columns = std::min(width, preview.rows == 1 ? most_points : most_side);
  const size_t cells = preview.rows * preview.columns;
  std::vector<Difference> worst(cells);

  // A failing scalar outranks a passing one, and a larger distance a smaller.
  std::vector<std::pair<bool, long double>> ranks(cells, {false, -1});
  const auto cell_of = [&](size_t at) {
    return at / width * preview.rows / preview.height * preview.columns +
           at % width * preview.columns / width;
  };
  for_each_block(comparison, {0, count},
                 [&](Range block, const std::byte* actual, const std::byte* expected) {
                   const bool all_pass = type.is_scalar() && surely_pass(actual, expected, block.size(),
                                                                         type.scalar(), comparison.tolerance);
                   for (size_t k = 0; k < block.size(); k += all_pass ? width / preview.columns : 1) {
                     const size_t cell = cell_of(block.begin + k);
                     for (const size_t index : comparison.slots) {
                       const Slot& slot = type.slots()[index];
                       const Number a = load_value(slot.scalar, actual + k * type.size() + slot.offset);
                       const Number e = load_value(slot.scalar, expected + k * type.size() + slot.offset);
                       const std::pair rank(!passes(a, e, slot.scalar, comparison.tolerance), distance(a, e));
                       if (rank <= ranks[cell]) continue;
                       ranks[cell] = rank;
                       worst[cell] = {comparison.region.index(block.begin + k), index, e, a};
                     }
                   }
                 });
  Preview::Origin& origin = preview.origin.emplace(origin_of(comparison, cells));
  for (size_t cell = 0; cell < cells; ++cell) {
    const Slot& slot = type.slots()[worst[cell].slot];
    preview.expected.push_back(as_shown(worst[cell].expected, slot.scalar));
    preview.actual.push_back(as_shown(worst[cell].actual, slot.scalar));
    preview.failed.push_back(ranks[cell].first ? 1 : 0);
    origin.indices[cell] = worst[cell].index;
    if (!type.is_scalar()) origin.paths[cell] = slot.path;
  }
  return preview;
}

}  // namespace

std::string element_name(const std::string& buffer, const Shape& shape, size_t index, const Slot& slot) {
  return buffer + shape.coordinates(index) + slot.path;
}

void summarise(const Comparison& comparison, const Differences& differences, CheckResult& result) {
  result.mismatches = differences.count;
  result.explanation = {headline(comparison, differences)};
  for (const Difference& difference : differences.first) {
    result.first.push_back(mismatch_of(comparison, difference));
    result.explanation.push_back(describe(comparison, difference));
  }
  if (differences.worst) {
    result.worst = mismatch_of(comparison, *differences.worst);
    if (differences.count > 1 || result.worst->element != result.first.front().element) {
      result.explanation.push_back("worst: " + describe(comparison, *differences.worst));
    }
  }
  if (looks_like_rounding(comparison, differences)) {
    result.explanation.emplace_back(
        "reals are compared exactly; to allow for rounding, add 'tolerance: {rel: ..., abs: ...}'");
  }
  result.preview = preview_of(comparison);
}

}  // namespace clpipe::core
