#pragma once

#include <poll.h>
#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "process/channel.hpp"
#include "process/task.hpp"

namespace clpipe::core {

/// The parent's side of one worker, which runs as `clpipe worker KIND`. No call blocks while the worker
/// lives.
class WorkerProcess {
 public:
  static constexpr size_t watched_count = 4;

  explicit WorkerProcess(const std::string& kind);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  const WorkerStatus& status() const { return *status_; }

  /// Frames are gathered until `flush`.
  void send(FrameKind kind, std::string_view payload) { append_frame(outgoing_, kind, payload); }
  void flush();
  bool is_backed_up() const;

  /// Adds `watched_count` entries for `poll`, whose answers then go to `receive`.
  void watch(std::vector<pollfd>& watched) const;
  /// False once the worker has ended and all its frames have been read.
  bool receive(std::span<const pollfd> watched);
  std::optional<ChannelFrame> next_frame() { return replies_.next(); }

  /// The oldest unanswered task's output: its whole lines so far, or the rest once it is over.
  std::string take_output(bool task_is_over);
  /// Likewise for standard error, which belongs to no task.
  std::string take_log(bool worker_has_ended);

  /// Tells an idle worker that there are no more tasks, and waits until it exits, or until `deadline`.
  void dismiss(double deadline);
  void kill() const;
  /// Kills the worker if it lives, and says how it ended. It waits no longer than `deadline`.
  Loss reap(double deadline);

 private:
  SharedStatus status_;
  pid_t pid_ = 0;
  Descriptor request_socket_;
  Descriptor reply_pipe_;
  Descriptor output_pipe_;
  Descriptor log_pipe_;
  std::string outgoing_;
  FrameReader replies_;
  std::string output_;
  std::string log_;
};

}  // namespace clpipe::core
