#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "capture/recording.hpp"
#include "driver.hpp"
#include "log_writer.hpp"
#include "memory.hpp"
#include "sources.hpp"

namespace clpipe::core {

/// One of the program's `cl_program` objects, as it was last built.
struct TrackedProgram {
  ProgramFiles files;
  /// A SPIR-V module, in place of the files.
  std::optional<RecordedProgram> module;
  /// Why no pipeline can stand for it, if none can.
  std::string obstacle;
  /// Its number in the log and those of its kernels, once they are there.
  std::optional<uint64_t> number;
  std::map<std::string, uint64_t> kernels;
};

/// What a command does, as far as a pipeline is concerned.
struct CommandEffect {
  struct Launch {
    std::shared_ptr<TrackedProgram> program;
    std::string name;
    RecordedLaunch record;
    /// The root of each memory argument, in order.
    std::vector<std::shared_ptr<TrackedMemory>> memory;
  };
  /// With no `pattern`, the new contents are read from the device once the command has run.
  struct Write {
    MemoryPart to;
    std::string pattern;
  };
  struct Read {
    MemoryPart from;
  };
  struct Copy {
    MemoryPart from;
    MemoryPart to;
  };
  /// A command that cannot be replayed, and the roots that it may change.
  struct Gap {
    std::string what;
    std::vector<std::shared_ptr<TrackedMemory>> memory;
  };

  std::variant<std::monostate, Launch, Write, Read, Copy, Gap> action;
  /// For a launch: why no pipeline can stand for it, if none can.
  std::string obstacle;
};

/// Turns commands into records. It must be told of them one at a time, in an order in which they could run,
/// and only when nothing but earlier commands keeps them from running.
class Recorder {
 public:
  Recorder(std::string folder, RecordingControl& control)
      : control_(control), log_(std::move(folder), control) {}

  bool is_recording() const { return !control_.has_stopped; }
  /// Called just before the command may start. A launch is logged here, since it may crash the process at
  /// once. `queue` is the command's own, or null if that may hold commands that cannot run yet.
  void before(CommandEffect& effect, cl_command_queue queue);
  /// Called once the driver has taken or refused the command.
  void after(const CommandEffect& effect, cl_command_queue queue, bool was_taken);

  /// Notes that a command is in flight on a queue. It returns whether all those in flight run one at a time,
  /// on a CPU.
  bool note_busy(cl_command_queue queue);
  /// The number of the launch that `before` has just logged, or 0.
  uint64_t logged_launch() const { return logged_launch_; }
  void reach(uint64_t launch) { log_.reach(launch); }
  /// Waits for all the commands in flight.
  void drain();
  /// The program has waited for the device, and may now use its own memory directly.
  void note_wait();
  /// The program has released its last reference.
  void note_release(const std::shared_ptr<TrackedMemory>& memory);
  /// Makes the checks that are still due.
  void finish();

 private:
  using Root = std::shared_ptr<TrackedMemory>;

  void before_launch(CommandEffect::Launch& launch, const std::string& obstacle, cl_command_queue queue);
  void note_gap(const std::string& what);
  bool is_chosen(const std::string& kernel);
  uint64_t kernel_number(const CommandEffect::Launch& launch, cl_command_queue queue);
  MemoryBox numbered(const MemoryPart& part);
  std::optional<std::string> read(const MemoryPart& part, cl_command_queue queue);
  void log_contents(const MemoryPart& part, cl_command_queue queue);
  void prepare(const Root& root, cl_command_queue queue);
  void note_use(const Root& root);
  void note_computed(const Root& root);
  void leave_out(const Root& root, cl_command_queue queue);
  void check(const Root& root, RecordedRead::Cause cause, cl_command_queue queue);

  RecordingControl& control_;
  LogWriter log_;
  std::vector<cl_command_queue> busy_queues_;
  bool is_serial_on_cpu_ = false;
  uint64_t memory_count_ = 0;
  uint64_t program_count_ = 0;
  uint64_t kernel_count_ = 0;
  uint64_t launch_count_ = 0;
  uint64_t logged_launch_ = 0;
  /// What `before` did, which `after` undoes if the driver refuses the command.
  bool has_logged_ = false;
  bool has_counted_ = false;
  /// The latest read gave bytes that the log did not hold yet, so it was not of an unchanged input.
  bool has_read_news_ = false;
  /// The program has read a result, so the layer checks final contents only in the program's own memory.
  bool has_read_ = false;
  /// The roots that are due for a check, by number, and those of them that the program has released.
  std::map<uint64_t, Root> unchecked_;
  std::deque<Root> released_;
  /// Buffers in the program's own memory that commands have used since its last wait.
  std::set<Root> used_host_buffers_;
  std::set<std::string> gaps_;
};

}  // namespace clpipe::core
