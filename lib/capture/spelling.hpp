#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.hpp"
#include "capture/fold.hpp"
#include "data/type.hpp"

namespace clpipe::core {

// How a captured pipeline spells names, values and steps.

/// Gives out names that a pipeline may declare, each once.
class UniqueNames {
 public:
  /// `wanted` as a word, with a number after it if it is taken or reserved.
  std::string take(std::string_view wanted);

 private:
  std::set<std::string> taken_;
};

/// A YAML scalar for any text, which is quoted where it has to be inside `{ }`.
std::string yaml_word(std::string_view text);

/// An expression with exactly the value of a stored scalar.
std::string scalar_text(Scalar scalar, const char* bytes);
/// Whether any real among the elements is a NaN.
bool holds_nan(const Type& type, std::string_view elements);
/// The elements as a pipeline's data, if they are all alike or few. One element stands for any number of
/// them.
std::optional<std::string> inline_data(const Type& type, std::string_view elements);

/// Writes a real as `(first + n * unit) / divisor` for an integer `n`, which can then move in equal steps.
struct RealScale {
  Scalar scalar = Scalar::f32;
  double first = 0;
  double unit = 1;
  double divisor = 1;

  /// The `n` for which a pipeline computes exactly these bytes, if there is one.
  std::optional<int64_t> count_for(const char* bytes) const;
};

/// Builds a step from its pieces, and keeps its memory and integers apart from its text so that it can fold.
class StepText {
 public:
  StepText& operator<<(std::string_view text);
  StepText& operator<<(const StepText& other);
  StepText& memory(size_t slot);
  /// For memory that the step uses and does not name. It must come after all the memory that it names.
  void unnamed_memory(size_t slot) { step_.memory.push_back(slot); }
  StepText& integer(int64_t value);
  /// An integer inside a file's name.
  StepText& inserted(int64_t value);
  StepText& real(const RealScale& scale, int64_t count);

  bool empty() const { return step_.text.empty(); }
  const FoldedStep& step() const { return step_; }

 private:
  FoldedStep step_;
};

/// The text of a step that is no loop. `variables` has those of the loops around it, the innermost first.
std::string spelled_step(const FoldedStep& step, FunctionRef<std::string(size_t)> memory_name,
                         const std::vector<std::string>& variables = {});

}  // namespace clpipe::core
