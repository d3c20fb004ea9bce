#include "capture/fold.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>

namespace clpipe::core {
namespace {

using Term = FoldedStep::Term;

/// The longest body that is looked for, and the most names in one swap.
constexpr size_t longest_body = 1024;
constexpr size_t longest_rotation = 8;

uint64_t mixed(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

/// Goes through two steps side by side, and says whether they have the same form and `on_terms` holds for
/// each pair of terms. That gets the number of loops within the steps that enclose the pair, whose strides
/// are equal.
template <class First>
bool are_alike(First& first, const FoldedStep& second, const auto& on_memory, const auto& on_terms,
               size_t depth = 0) {
  if (first.text != second.text || first.passes != second.passes || first.body.size() != second.body.size() ||
      first.terms.size() != second.terms.size() ||
      !std::ranges::equal(first.memory, second.memory, on_memory)) {
    return false;
  }
  for (size_t k = 0; k < first.terms.size(); ++k) {
    auto& term = first.terms[k];
    const Term& other = second.terms[k];
    if (!std::equal(term.strides.begin(), term.strides.begin() + depth, other.strides.begin())) return false;
    if (!on_terms(term, other, depth)) return false;
  }
  for (size_t k = 0; k < first.body.size(); ++k) {
    if (!are_alike(first.body[k], second.body[k], on_memory, on_terms, depth + 1)) return false;
  }
  return true;
}

bool have_equal_shapes(std::span<const FoldedStep> first, std::span<const FoldedStep> second) {
  return std::ranges::equal(first, second, {}, &FoldedStep::shape, &FoldedStep::shape);
}

bool is_next_pass(const FoldedStep& loop, std::span<const FoldedStep> steps) {
  const auto follows = [&](const Term& term, const Term& next, size_t depth) {
    return next.base == term.base + term.strides[depth] * static_cast<int64_t>(loop.passes);
  };
  return have_equal_shapes(loop.body, steps) &&
         std::ranges::equal(loop.body, steps, [&](const FoldedStep& own, const FoldedStep& next) {
           return are_alike(own, next, std::equal_to(), follows);
         });
}

void add_pass(FoldedStep& loop) {
  loop.shape += 1;
  loop.passes += 1;
}

/// The renaming that takes each of `parts` equal parts of a body to the next, and the last to the first.
/// It is empty if there is none, or if the terms do not move evenly from part to part.
std::map<size_t, size_t> find_rotation(const std::vector<FoldedStep>& body, size_t parts,
                                       const std::vector<size_t>& kinds) {
  std::map<size_t, size_t> next;
  const auto renames = [&](size_t from, size_t to) {
    return kinds[from] == kinds[to] && next.try_emplace(from, to).first->second == to;
  };
  const size_t length = body.size() / parts;
  for (size_t k = 0; k < body.size(); ++k) {
    const auto moves_evenly = [&](const Term& term, const Term& later, size_t depth) {
      const int64_t distance = (later.base - term.base) * static_cast<int64_t>(parts);
      return term.strides == later.strides && (k + length >= body.size() || distance == term.strides[depth]);
    };
    if (!are_alike(body[k], body[(k + length) % body.size()], renames, moves_evenly)) return {};
  }
  return next;
}

void divide_strides(FoldedStep& step, int64_t divisor, size_t depth) {
  for (Term& term : step.terms) term.strides[depth] /= divisor;
  for (FoldedStep& inner : step.body) divide_strides(inner, divisor, depth + 1);
}

/// Since the passes become a multiple of the rotation's length, every name has its own storage again when the
/// loop ends.
void add_swaps(FoldedStep& loop, const std::vector<size_t>& kinds) {
  for (size_t parts = longest_rotation; parts > 1; --parts) {
    if (loop.body.empty() || loop.body.size() % parts != 0) continue;
    std::map<size_t, size_t> next = find_rotation(loop.body, parts, kinds);
    if (next.empty()) continue;
    while (!next.empty()) {
      std::vector<size_t> cycle;
      for (size_t name = next.begin()->first; next.contains(name); name = next.extract(name).mapped())
        cycle.push_back(name);
      if (cycle.size() > 1) loop.swaps.push_back(std::move(cycle));
    }
    loop.body.resize(loop.body.size() / parts);
    loop.passes *= parts;
    for (FoldedStep& step : loop.body) divide_strides(step, parts, 0);
    break;
  }
  for (FoldedStep& step : loop.body) add_swaps(step, kinds);
}

}  // namespace

void StepFolder::add(FoldedStep step) {
  step.shape = std::hash<std::string>()(step.text);
  for (const size_t memory : step.memory) step.shape = mixed(step.shape, memory);
  steps_.push_back(std::move(step));
  while (extend_loop() || start_loop()) continue;
}

/// Takes the last steps into the loop before them, if they are its next pass.
bool StepFolder::extend_loop() {
  for (size_t length = 1; length < steps_.size() && length <= longest_body; ++length) {
    FoldedStep& loop = steps_[steps_.size() - 1 - length];
    if (loop.body.size() != length || !is_next_pass(loop, std::span(steps_).last(length))) continue;
    add_pass(loop);
    steps_.resize(steps_.size() - length);
    return true;
  }
  return false;
}

/// Makes a loop of the last steps, if they are three passes of one. Any two values move in equal steps, so
/// two passes would show nothing.
bool StepFolder::start_loop() {
  for (size_t length = 1; 3 * length <= steps_.size() && length <= longest_body; ++length) {
    if (steps_.back().shape != steps_[steps_.size() - 1 - length].shape) continue;
    const std::span<const FoldedStep> all = std::span(steps_).last(3 * length);
    if (!have_equal_shapes(all.first(2 * length), all.last(2 * length))) continue;

    FoldedStep loop{.passes = 2, .body = {all.begin(), all.begin() + length}};
    const auto add_stride = [&](Term& term, const Term& next, size_t /*depth*/) {
      loop.shape = mixed(loop.shape, term.strides.emplace_back(next.base - term.base));
      return true;
    };
    bool repeats = true;
    for (size_t k = 0; k < length && repeats; ++k) {
      loop.shape = mixed(loop.shape, loop.body[k].shape);
      repeats = are_alike(loop.body[k], all[length + k], std::equal_to(), add_stride);
    }
    if (!repeats || !is_next_pass(loop, all.last(length))) continue;
    add_pass(loop);
    steps_.resize(steps_.size() - all.size());
    steps_.push_back(std::move(loop));
    return true;
  }
  return false;
}

std::vector<FoldedStep> StepFolder::finish(const std::vector<size_t>& kinds) && {
  for (FoldedStep& step : steps_) add_swaps(step, kinds);
  return std::move(steps_);
}

size_t written_length(const std::vector<FoldedStep>& steps) {
  size_t length = steps.size();
  for (const FoldedStep& step : steps) length += written_length(step.body);
  return length;
}

}  // namespace clpipe::core
