#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "execute/step_observer.hpp"
#include "process/task.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// How far a worker has got with its case. It lives in the worker's WorkerStatus, so the parent can show
/// progress, and can say where a case was when it crashed or timed out.
struct CaseProgress {
  struct Step {
    std::array<char, 120> label;
    std::array<char, 384> file;
    size_t line;
  };
  /// Each step is described once, in a slot. After that, reaching it costs one store.
  struct Steps {
    static constexpr size_t size = 251;
    /// The latest step's slot, or `size` if there is none.
    std::atomic<size_t> latest;
    std::array<Step, size> slots;

    std::optional<Step> read() const;
  };
  struct Record {
    std::array<char, 112> name;
    Number value;
  };

  static const CaseProgress& in(const WorkerStatus& status);

  std::atomic<Phase> phase;
  std::atomic<uint64_t> passes;
  std::atomic<uint64_t> passes_done;
  std::atomic<double> loop_begun_at;
  std::atomic<bool> launch_is_latest;
  std::atomic<size_t> record_count;
  Steps launches;
  Steps others;
  std::array<Record, 8192> records;
};

/// Keeps a worker's CaseProgress up to date, and sends prints to standard output, where kernels print too.
class ProgressWriter final : public StepObserver {
 public:
  explicit ProgressWriter(WorkerStatus& status);

  /// Forgets the case before.
  void reset();

  void on_phase(Phase phase) override;
  void on_timeout(double seconds) override;
  void on_repetition() override;
  void on_pause() override;
  void on_step(const StepInfo& step) override { reach(step, false); }
  void on_launch(const StepInfo& step) override { reach(step, true); }
  void on_pass(uint64_t done, uint64_t passes) override;
  void on_record(size_t index, std::string_view name, Number value) override;
  void on_print(std::string_view line) override;

 private:
  /// The step that a slot describes.
  struct SlotOwner {
    const StepInfo* step = nullptr;
    uint64_t generation = 0;
  };

  void reach(const StepInfo& step, bool is_launch);

  WorkerStatus& status_;
  CaseProgress& progress_;
  /// Counts Instances, since a later one may put another step at the same address.
  uint64_t generation_ = 0;
  std::array<std::array<SlotOwner, CaseProgress::Steps::size>, 2> owners_;
};

/// Names the signal or the time limit, and the step that the case had reached. `own_limit` says where a
/// limit that the worker set comes from, if that is not the pipeline.
Message loss_message(const Loss& loss, const CaseProgress& progress, std::string_view own_limit = {});

/// Makes `result` an error, with that message, and with the time and the values that the case had recorded.
void add_loss(CaseResult& result, const Loss& loss, const CaseProgress& progress,
              std::string_view own_limit = {});

}  // namespace clpipe::core
