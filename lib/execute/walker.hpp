#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "execute/step_observer.hpp"
#include "execute/workspace.hpp"

namespace clpipe::core {

/// Ends a case that has failed with nothing wrong in its input: a loop that does not converge, or a finding
/// of the sanitizer.
struct CaseFailure : std::exception {
  explicit CaseFailure(Diagnostic found) : diagnostic(std::move(found)) {}
  Diagnostic diagnostic;
};

/// Does the steps that hold no others.
class LeafRunner {
 public:
  virtual ~LeafRunner() = default;
  virtual void run(const Step& step, const Plan::Entry& entry) = 0;
  /// This `until` or `while` has just ended its loop.
  virtual void on_loop_end(const Formula& condition) = 0;
};

/// Walks through groups, loops and streams. Each stream has a cursor, so that independent ones are submitted
/// turn by turn and overlap on the device; prints, saves and errors still come in file order.
class Walker {
 public:
  Walker(Workspace& workspace, LeafRunner& leaves, StepObserver& observer);

  void run(const std::vector<Step>& steps);
  /// The loops around a step that is running, as `t = 3, pass 2`; or empty.
  std::string pass_of(const Step& step) const;

 private:
  /// What a cursor may do before it gives way.
  struct Turn {
    bool is_unlimited = true;
    /// A limited turn is one step long.
    bool is_spent = false;
    /// Every step before the cursor, in file order, has been submitted.
    bool is_first = true;
  };

  /// How far a group, a loop or a set of streams has got.
  struct Progress {
    bool is_active = false;
    size_t next = 0;
    // For a loop.
    uint64_t pass = 0;
    bool in_pass = false;
    IntegerRange range;
    std::vector<Number> values;
    // For streams.
    std::vector<size_t> cursors;
    std::vector<uint8_t> finished;
    std::exception_ptr error;
  };

  // Each returns whether it has finished; if not, it goes on from the same place when it is called again.
  bool advance(const std::vector<Step>& steps, size_t& next, Turn& turn);
  bool advance(const Step& step, Turn& turn);
  bool advance_loop(const Step& step, const LoopStep& loop, Turn& turn);
  bool advance_streams(const Step& step, const StreamsStep& streams, Turn& turn);

  void begin(const Step& step, Progress& progress);
  bool is_turned_on(const Step& step);
  bool starts_pass(const Step& step, const LoopStep& loop);
  bool has_converged(const Step& step, const LoopStep& loop, bool is_last_pass);
  template <class Action>
  auto at_step(const Step& step, Action action);

  Workspace& workspace_;
  const Plan& plan_;
  LeafRunner& leaves_;
  StepObserver& observer_;
  /// By Step::id.
  std::vector<Progress> progress_;
};

}  // namespace clpipe::core
