#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/function_ref.hpp"
#include "execute/observer.hpp"

namespace clpipe::core {

/// Seconds on a clock that all of a machine's processes share.
double steady_seconds();

/// What a worker is doing, in memory that its parent can read at any time, even after a crash.
struct Activity {
  struct Step {
    std::array<char, 120> label;
    std::array<char, 384> file;
    size_t line;
  };
  /// Each step is described once, in a slot; after that, reaching it costs one store.
  struct Steps {
    static constexpr size_t size = 251;
    /// The latest step's slot, or `size` if there is none.
    std::atomic<size_t> latest;
    std::array<Step, size> slots;

    std::optional<Step> read() const;
  };

  std::atomic<uint64_t> tasks_begun;
  std::atomic<double> begun_at;
  /// The task's own time limit, or 0.
  std::atomic<double> timeout;
  /// A running mean of this worker's time for a task.
  std::atomic<double> usual_seconds;
  std::atomic<Phase> phase;
  std::atomic<uint64_t> passes;
  std::atomic<uint64_t> passes_done;
  std::atomic<double> loop_begun_at;
  std::atomic<bool> launch_is_latest;
  Steps launches;
  Steps others;
};

/// A mapping of an Activity. The memory goes when the last process that maps it ends.
class SharedActivity {
 public:
  SharedActivity();
  /// Maps the one that another process made.
  explicit SharedActivity(int id);
  SharedActivity(const SharedActivity&) = delete;
  SharedActivity& operator=(const SharedActivity&) = delete;
  ~SharedActivity();

  int id() const { return id_; }
  Activity& operator*() const { return *activity_; }
  Activity* operator->() const { return activity_; }

 private:
  int id_;
  Activity* activity_;
};

/// Keeps an Activity true, and sends prints to standard output, where kernels print too.
class ActivityObserver : public Observer {
 public:
  explicit ActivityObserver(Activity& activity) : activity_(activity) {}

  void begin_task();
  void end_task();
  /// For Observer::on_idle, until the task ends.
  void when_idle(FunctionRef<void()> work) { idle_work_ = work; }

  void on_phase(Phase phase) override;
  void on_timeout(double seconds) override { activity_.timeout = seconds; }
  void on_repetition() override { activity_.begun_at = steady_seconds(); }
  void on_step(const StepInfo& step) override { reach(step, false); }
  void on_launch(const StepInfo& step) override { reach(step, true); }
  void on_pass(uint64_t done, uint64_t passes) override;
  void on_idle() override;
  void on_print(std::string_view line) override;

 private:
  struct Tenant {
    const StepInfo* step = nullptr;
    uint64_t era = 0;
  };

  void reach(const StepInfo& step, bool is_launch);

  Activity& activity_;
  std::optional<FunctionRef<void()>> idle_work_;
  /// Counts Instances, since a later one may put another step at the same address.
  uint64_t era_ = 0;
  std::array<std::array<Tenant, Activity::Steps::size>, 2> tenants_;
};

}  // namespace clpipe::core
