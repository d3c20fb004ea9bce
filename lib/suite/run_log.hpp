#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "clpipe/suite.hpp"
#include "suite/case_progress.hpp"
#include "suite/case_space.hpp"
#include "suite/detail_budget.hpp"
#include "suite/run_state.hpp"
#include "suite/written_files.hpp"

namespace clpipe::core {

/// Gathers the results of a run as they come in, and tells the observer of them in order. A case is added,
/// which gives it a position; its result is stored; and it is released once nothing more will be done with
/// it.
class RunLog {
 public:
  /// Both must outlive it.
  RunLog(CaseSpace& space, Observer& observer);

  CaseSpace& space() const { return space_; }
  size_t size() const { return refs_.size(); }
  CaseRef ref(size_t position) const { return refs_[position]; }
  CaseResult& result(size_t position) { return state_->result.cases[position]; }
  bool is_released(size_t position) const { return stages_[position] == Stage::released; }

  /// Tells the observer how many cases there will be.
  void expect(size_t cases);
  /// For a search: how many cases it now expects in all, and its best result in words.
  void set_outlook(size_t cases, std::string best) {
    progress_.cases = cases;
    progress_.best = std::move(best);
  }
  size_t add(CaseRef ref);
  void store(size_t position, CaseResult result);
  void release(size_t position);
  /// `audit` sees each case, in order, just before the observer does. It may change the result.
  void set_audit(std::function<void(size_t position)> audit) { audit_ = std::move(audit); }

  /// The audit has made some case go wrong.
  bool has_failed_audit() const { return has_failed_audit_; }
  /// A case that was released has got another status.
  void revise(size_t position);

  void add_output(size_t position, std::string_view text);
  /// The case starts again after a crash, so its output so far is dropped.
  void restart(size_t position);
  void show_progress(size_t position, const CaseProgress& progress);
  void add_error(const Diagnostic& error);
  /// No more cases can run, because of this error.
  void break_off(const Error& error);
  bool is_broken_off() const { return reason_to_stop_.has_value(); }

  /// Makes `not_run` each case that has not been released, settles the files that the cases write, and hands
  /// over the results.
  std::shared_ptr<detail::RunState> finish(bool is_interrupted);

 private:
  enum class Stage : uint8_t { added, stored, released };

  void settle_files();

  CaseSpace& space_;
  Observer& observer_;
  std::shared_ptr<detail::RunState> state_ = std::make_shared<detail::RunState>();
  std::vector<CaseRef> refs_;
  std::vector<Stage> stages_;
  /// The position of the next case that the observer will hear of.
  size_t shown_ = 0;
  std::function<void(size_t)> audit_;
  bool has_failed_audit_ = false;
  std::optional<std::string> reason_to_stop_;
  DetailBudget budget_;
  GoldenFiles golden_files_;
  Progress progress_;
  std::optional<size_t> position_in_progress_;
  double started_at_ = steady_seconds();
};

}  // namespace clpipe::core
