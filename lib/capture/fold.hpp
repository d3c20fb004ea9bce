#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace clpipe::core {

/// A step of a captured pipeline, or a loop of them.
struct FoldedStep {
  /// An integer that may move in equal steps: `base` plus, for each enclosing loop from the innermost, its
  /// stride times the loop's pass.
  struct Term {
    int64_t base = 0;
    std::vector<int64_t> strides;
  };

  /// What the step says apart from its memory and its terms. Only steps with equal text fold together.
  std::string text;
  /// All the memory that it uses.
  std::vector<size_t> memory;
  std::vector<Term> terms;

  /// For a loop, which has a body.
  uint64_t passes = 0;
  std::vector<FoldedStep> body;
  /// Each ends a pass, and gives each name in it the storage of the next.
  std::vector<std::vector<size_t>> swaps;

  /// A hash of all but the terms' bases and the strides of the loops around the step.
  uint64_t shape = 0;
};

/// Folds a stream of steps into loops that do exactly the same. It holds only the folded form.
class StepFolder {
 public:
  /// Terms must be below 2^41 in magnitude, so that no sum of them overflows.
  void add(FoldedStep step);
  /// The steps that are in no loop, and the outermost loops.
  size_t size() const { return steps_.size(); }
  /// Shortens the loops whose body repeats itself with other memory, by `swap`. Memory can be swapped with
  /// memory of the same number in `kinds`.
  std::vector<FoldedStep> finish(const std::vector<size_t>& kinds) &&;

 private:
  bool extend_loop();
  bool start_loop();

  std::vector<FoldedStep> steps_;
};

/// The number of steps as written, loops included.
size_t written_length(const std::vector<FoldedStep>& steps);

}  // namespace clpipe::core
