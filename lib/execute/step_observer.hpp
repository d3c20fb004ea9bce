#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/source.hpp"
#include "data/number.hpp"

namespace clpipe::core {

class TimeLimit;

enum class Phase : uint8_t { build, init, steps, verify };

/// What an StepObserver may know of a step. It keeps its address as long as its Instance lives.
struct StepInfo {
  /// `run blur`, or the step's `name`.
  std::string label;
  Location where;
};

/// Hears what an Instance does. `on_step` and `on_pass` are on the launch path, and must cost next to
/// nothing.
class StepObserver {
 public:
  virtual ~StepObserver() = default;

  virtual void on_phase(Phase /*phase*/) {}
  /// The case has a time limit of its own, which is known before anything is built. The shortest one holds.
  virtual void on_timeout(double /*seconds*/) {}
  /// The case is about to run once more, and has all of its time limit again.
  virtual void on_repetition() {}
  /// The case waits for other cases. Its time does not count until the next `on_repetition`.
  virtual void on_pause() {}
  /// Before each step or check that is not a swap, a loop, a group or streams. The device may still be at
  /// work on earlier steps, so `on_launch` tells which kernel was the last to be submitted.
  virtual void on_step(const StepInfo& /*step*/) {}
  /// In place of `on_step`, for a `run` step.
  virtual void on_launch(const StepInfo& /*step*/) {}
  /// Before each pass of an outermost loop.
  virtual void on_pass(uint64_t /*done*/, uint64_t /*passes*/) {}
  /// A `record` step has given a value. `index` counts the names from 0, in the order of their first values.
  virtual void on_record(size_t /*index*/, std::string_view /*name*/, Number /*value*/) {}
  /// A line, without its end. Kernels that came before it and can print have finished.
  virtual void on_print(std::string_view /*line*/) {}
  /// What can end the case's long evaluations and its references. A worker needs none, since it can be
  /// killed.
  virtual TimeLimit* time_limit() { return nullptr; }
};

}  // namespace clpipe::core
