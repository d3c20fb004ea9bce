#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "memory/queues.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// One kernel's launches since the last reset.
struct KernelTime {
  std::string name;
  uint64_t launches = 0;
  /// As declared, or else its buffer arguments: read-only ones once, others twice.
  uint64_t bytes = 0;
  double seconds = 0;
  /// Of the launches that declare them.
  std::optional<double> flops;
};

/// Gathers device timestamps as commands finish, into totals for each kernel and a Timeline of bounded size.
class Profiler final : public CommandListener {
 public:
  static constexpr size_t most_commands = 20'000;

  Profiler(const std::vector<std::string>& queues, bool keeps_timeline);

  /// The step that the next commands come from. Only timed ones count in the totals.
  void set_step(size_t line, bool timed) {
    line_ = line;
    timed_ = timed;
  }
  /// What the next launch declares of its work.
  void set_work(std::optional<double> flops, std::optional<double> bytes) {
    flops_ = flops;
    bytes_ = bytes;
  }
  void reset();

  void on_wait(size_t from, uint64_t serial, size_t to, const Touch& touch, bool after_write) override;
  void on_command(size_t queue, uint64_t serial, const Submission& command, const Token& done) override;
  void on_finished(size_t queue, uint64_t serial) override;

  const std::vector<KernelTime>& kernel_times() const { return kernels_; }
  /// Of the commands that have finished.
  Timeline timeline() const;

 private:
  struct Pending {
    uint64_t serial = 0;
    Token done;
    std::optional<size_t> kernel;
    std::optional<size_t> shown;
  };

  bool keeps_timeline_;
  size_t line_ = 0;
  bool timed_ = true;
  std::optional<double> flops_;
  std::optional<double> bytes_;
  std::vector<std::deque<Pending>> pending_;
  std::vector<KernelTime> kernels_;
  Timeline timeline_;
  /// Indices into the timeline, by queue and serial.
  std::map<std::pair<size_t, uint64_t>, size_t> shown_;
  /// Those of the command that comes next.
  std::vector<Timeline::Wait> waits_;
};

}  // namespace clpipe::core
