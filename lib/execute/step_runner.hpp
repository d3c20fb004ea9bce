#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "execute/check_runner.hpp"
#include "execute/launcher.hpp"
#include "execute/profiler.hpp"
#include "execute/sanitizer.hpp"
#include "execute/table_writer.hpp"
#include "execute/walker.hpp"

namespace clpipe::core {

/// Runs the steps of one case, and keeps their outcome.
class StepRunner final : private LeafRunner {
 public:
  struct Outcome {
    uint64_t launches = 0;
    uint64_t empty_launches = 0;
    /// The time spent in steps that have `timed: false`. It is measured only under RunOptions::timing.
    double untimed_seconds = 0;
    std::vector<std::pair<std::string, Number>> records;
    std::vector<WrittenFile> saved;
    /// Indexed by Step::id: whether a `run` step ever had work-items, or nothing if it was never reached.
    std::vector<std::optional<bool>> launched;
    /// What `--sanitize` found.
    std::vector<Diagnostic> findings;
  };

  /// `profiler` may be null.
  StepRunner(Workspace& workspace, const BoundCase& bound, StepObserver& observer, Profiler* profiler);
  ~StepRunner() override;

  /// These return when every queue has drained.
  void run_steps() {
    // A step may read a table before its first row.
    if (bound_.reads_files) tables_.start_unused();
    run(bound_.steps, bound_.final_checks);
    tables_.start_unused();
  }
  void run_final_checks() { run(bound_.final_checks, {}); }
  /// Forgets the outcome, so that the steps can run again.
  void reset();

  const Outcome& outcome() const { return outcome_; }
  CheckRunner& checks() { return checks_; }
  const TableWriter& tables() const { return tables_; }

 private:
  void run(const std::vector<Step>& steps, std::span<const Step> checks_to_come);
  void drain_before(std::span<const Step> checks);
  void run(const Step& step, const Plan::Entry& entry) override;
  void on_loop_end(const Formula& condition) override { checks_.warn_if_unwritten(condition); }
  void launch(const Step& step, const LaunchStep& launch, bool records_event);
  void launch_capturing_output(const Step& step, const LaunchStep& kernel, bool records_event);
  void sanitize(const Step& step, const LaunchStep& launch, Launcher& launcher);
  void record(const RecordStep& record);
  void save(const SaveStep& save);
  void refuse_save_and_append(const std::string& real_path) const;
  void save_privately(const SaveStep& save);
  void print(const PrintStep& print);
  void set_timed(bool timed);

  Workspace& workspace_;
  const BoundCase& bound_;
  StepObserver& observer_;
  Profiler* profiler_;
  Walker walker_;
  CheckRunner checks_;
  TableWriter tables_{workspace_};
  std::optional<Sanitizer> sanitizer_;
  /// Both by Step::id.
  std::vector<StepInfo> infos_;
  std::vector<std::unique_ptr<Launcher>> launchers_;
  /// Step ids, in the order that their launchers were made. Streams take turns, so it is not ascending.
  std::vector<size_t> launcher_order_;
  /// Places in Outcome::records by RecordStep::Item::slot, and in Outcome::saved by path.
  std::vector<std::optional<size_t>> record_places_;
  std::map<std::string, size_t> saved_places_;
  const Step* last_launch_ = nullptr;
  std::optional<bool> kernels_print_;
  std::optional<Stopwatch> untimed_;
  Outcome outcome_;
};

}  // namespace clpipe::core
