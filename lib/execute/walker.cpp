#include "execute/walker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

bool holds_steps(const Step& step) {
  return std::holds_alternative<LoopStep>(step.action) || std::holds_alternative<GroupStep>(step.action) ||
         std::holds_alternative<StreamsStep>(step.action);
}

const Formula& condition_for(const std::vector<Formula>& formulas, uint64_t pass) {
  return formulas[std::min<uint64_t>(pass, formulas.size() - 1)];
}

}  // namespace

Walker::Walker(Workspace& workspace, LeafRunner& leaves, StepObserver& observer)
    : workspace_(workspace),
      plan_(workspace.plan()),
      leaves_(leaves),
      observer_(observer),
      progress_(plan_.steps.size()) {}

void Walker::run(const std::vector<Step>& steps) {
  for (Progress& progress : progress_) progress.is_active = false;
  size_t next = 0;
  Turn turn;
  advance(steps, next, turn);
  workspace_.queues().select(0);
}

std::string Walker::pass_of(const Step& step) const {
  std::vector<std::string> parts;
  for (const Step* around = plan_.steps[step.id].loop; around != nullptr;
       around = plan_.steps[around->id].loop) {
    const std::optional<VariableSymbol>& variable = std::get<LoopStep>(around->action).variable;
    parts.push_back(variable ? workspace_.describe(*variable)
                             : fmt::format("pass {}", progress_[around->id].pass + 1));
  }
  std::ranges::reverse(parts);
  return join(parts, ", ");
}

/// Runs `action` on the step's queue, and tells an error where it arose.
template <class Action>
auto Walker::at_step(const Step& step, Action action) {
  workspace_.queues().select(plan_.steps[step.id].queue);
  try {
    return action();
  } catch (Error& error) {
    const std::string pass = pass_of(step);
    const bool is_elsewhere =
        error.diagnostic().where.file && error.diagnostic().where.brief() != step.where.brief();
    if (is_elsewhere || error.fault() != Fault::input) {
      error.add_note(fmt::format("in step '{}' at {}{}{}", step.label, step.where.brief(),
                                 pass.empty() ? "" : ", at ", pass));
    } else if (!pass.empty()) {
      error.add_note("at " + pass);
    }
    error.place_at(step.where);
    throw;
  }
}

bool Walker::advance(const std::vector<Step>& steps, size_t& next, Turn& turn) {
  for (; next < steps.size(); ++next) {
    if (!advance(steps[next], turn)) return false;
  }
  return true;
}

bool Walker::is_turned_on(const Step& step) {
  workspace_.taint().begin();
  const bool is_on = step.when->evaluate_warning_of_nan(workspace_).is_true();
  if (std::holds_alternative<CheckStep>(step.action) || std::holds_alternative<SetStep>(step.action))
    workspace_.taint().warn_if_tainted(step.when->where(), is_on ? "'when' is true" : "'when' is false");
  return is_on;
}

bool Walker::advance(const Step& step, Turn& turn) {
  const Plan::Entry& entry = plan_.steps[step.id];
  Progress& progress = progress_[step.id];
  if (!progress.is_active) {
    if (turn.is_spent || (entry.effects.in_order && !turn.is_first)) return false;
    at_step(step, [&] {
      if (step.when && !is_turned_on(step)) return;
      if (holds_steps(step)) return begin(step, progress);
      leaves_.run(step, entry);
    });
    if (!progress.is_active) {
      turn.is_spent = !turn.is_unlimited;
      return true;
    }
  }
  if (const auto* loop = std::get_if<LoopStep>(&step.action)) {
    progress.is_active = !advance_loop(step, *loop, turn);
  } else if (const auto* streams = std::get_if<StreamsStep>(&step.action)) {
    progress.is_active = !advance_streams(step, *streams, turn);
  } else {
    progress.is_active = !advance(std::get<GroupStep>(step.action).steps, progress.next, turn);
  }
  return !progress.is_active;
}

void Walker::begin(const Step& step, Progress& progress) {
  progress.next = 0;
  if (const auto* streams = std::get_if<StreamsStep>(&step.action)) {
    progress.cursors.assign(streams->streams.size(), 0);
    progress.finished.assign(streams->streams.size(), 0);
    progress.error = nullptr;
  } else if (const auto* loop = std::get_if<LoopStep>(&step.action)) {
    progress.pass = 0;
    progress.in_pass = false;
    progress.values.clear();
    if (const auto* range = std::get_if<RangeFormula>(&loop->values)) {
      progress.range = range->evaluate(workspace_);
    } else {
      for (const Formula& value : std::get<std::vector<Formula>>(loop->values))
        progress.values.push_back(value.evaluate(workspace_));
      progress.range = {.count = progress.values.size()};
    }
  }
  progress.is_active = true;
}

bool Walker::advance_loop(const Step& step, const LoopStep& loop, Turn& turn) {
  Progress& progress = progress_[step.id];
  const Plan::Entry& entry = plan_.steps[step.id];
  const uint64_t passes = progress.range.count;
  if (!loop.until.empty() && loop.stop.empty() && passes == 0) {
    throw CaseFailure({Severity::error, loop.until[0].where(),
                       "the loop did not converge: it has no passes in which to test this"});
  }
  for (bool converged = false; !converged && (progress.pass < passes || !loop.stop.empty());
       ++progress.pass) {
    if (!progress.in_pass) {
      if (turn.is_spent) return false;
      if (!starts_pass(step, loop)) break;
      if (entry.loop == nullptr && turn.is_first) observer_.on_pass(progress.pass, passes);
      workspace_.queues().select(entry.queue);
      workspace_.queues().current().note_pass(passes - progress.pass, entry.loop == nullptr);
      progress.next = 0;
      progress.in_pass = true;
    }
    if (!(loop.is_unrolled ? advance(loop.steps[progress.pass], turn)
                           : advance(loop.steps, progress.next, turn)))
      return false;
    progress.in_pass = false;
    turn.is_spent = !turn.is_unlimited;
    converged =
        !loop.until.empty() && has_converged(step, loop, loop.stop.empty() && progress.pass + 1 == passes);
  }
  if (entry.loop == nullptr) at_step(step, [&] { workspace_.queues().current().note_pass(0, true); });
  if (entry.loop == nullptr && turn.is_first) observer_.on_pass(0, 0);
  for (const size_t queue : entry.end_events)
    at_step(step, [&] { workspace_.queues().add_checkpoint(queue); });
  return true;
}

/// Sets the loop's variable and tests `while`. After the last pass, a range gives its next value, a list
/// keeps its last, and `while` must not hold.
bool Walker::starts_pass(const Step& step, const LoopStep& loop) {
  const Progress& progress = progress_[step.id];
  const uint64_t pass = progress.pass;
  const bool is_over = pass == progress.range.count;
  if (loop.variable && !(is_over && !progress.values.empty())) {
    workspace_.assign(*loop.variable,
                      progress.values.empty() ? Number::of_long(progress.range[pass]) : progress.values[pass],
                      step.where);
  }
  if (loop.stop.empty()) return true;

  const Formula& stop = condition_for(loop.stop, pass);
  workspace_.taint().begin();
  Verdict verdict = at_step(step, [&] { return stop.judge(workspace_, is_over); });
  if (verdict.holds) workspace_.taint().warn_if_tainted(stop.where(), "the end of 'while' holds");
  if (verdict.holds) leaves_.on_loop_end(stop);
  if (verdict.holds || (!is_over && !verdict.met_nan)) return !verdict.holds;
  if (const std::string outer = pass_of(step); !outer.empty()) verdict.explanation.push_back("at " + outer);
  throw CaseFailure({Severity::error, stop.where(),
                     fmt::format("the loop did not converge: 'while' {} after {}",
                                 verdict.met_nan ? "compares a NaN" : "still holds", counted(pass, "pass")),
                     std::move(verdict.explanation)});
}

bool Walker::has_converged(const Step& step, const LoopStep& loop, bool is_last_pass) {
  const Formula& until = condition_for(loop.until, progress_[step.id].pass);
  workspace_.taint().begin();
  Verdict verdict = at_step(step, [&] { return until.judge(workspace_, is_last_pass); });
  if (verdict.holds) workspace_.taint().warn_if_tainted(until.where(), "'until' holds");
  if (verdict.holds) leaves_.on_loop_end(until);
  if (verdict.holds || (!is_last_pass && !verdict.met_nan)) return verdict.holds;
  const uint64_t passes = progress_[step.id].pass + 1;
  if (const std::string outer = pass_of(step); !outer.empty()) verdict.explanation.push_back("at " + outer);
  throw CaseFailure(
      {Severity::error, until.where(),
       verdict.met_nan
           ? fmt::format("the loop did not converge: 'until' compares a NaN after pass {}", passes)
           : fmt::format("the loop did not converge in {}", counted(passes, "pass")),
       std::move(verdict.explanation)});
}

bool Walker::advance_streams(const Step& step, const StreamsStep& streams, Turn& turn) {
  Progress& progress = progress_[step.id];
  std::vector<uint8_t>& finished = progress.finished;
  const std::vector<std::vector<size_t>>& after = plan_.steps[step.id].after;
  // Run one at a time, the earlier streams would have ended before this error, and the later ones not begun.
  const auto hold_error = [&](size_t stream) {
    progress.error = std::current_exception();
    std::fill(finished.begin() + static_cast<ptrdiff_t>(stream), finished.end(), 1);
  };
  while (!turn.is_spent) {
    bool all_finished = true;
    for (size_t k = 0; k < finished.size(); ++k) {
      if (finished[k] == 0 &&
          std::ranges::all_of(after[k], [&](size_t earlier) { return finished[earlier] != 0; })) {
        Turn own{.is_unlimited = turn.is_unlimited && all_finished && k + 1 == finished.size(),
                 .is_first = turn.is_first && all_finished};
        try {
          finished[k] = advance(streams.streams[k].steps, progress.cursors[k], own) ? 1 : 0;
        } catch (const Error& error) {
          if (error.fault() == Fault::driver) throw;
          hold_error(k);
        } catch (const CaseFailure&) {
          hold_error(k);
        }
      }
      all_finished = all_finished && finished[k] != 0;
    }
    turn.is_spent = !turn.is_unlimited;
    if (all_finished && progress.error) std::rethrow_exception(progress.error);
    if (all_finished) return true;
  }
  return false;
}

}  // namespace clpipe::core
