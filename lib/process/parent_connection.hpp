#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "process/channel.hpp"
#include "process/worker_status.hpp"

namespace clpipe::core {

/// A worker's side of a ProcessPool. A worker greets its parent, and then loops over `next`, `begin` and
/// `reply`.
class ParentConnection {
 public:
  /// Its views last until the next one.
  struct Request {
    std::string_view request;
    std::string_view setup;
    bool setup_is_new = false;
  };

  /// Takes the words that follow `worker KIND` on the command line.
  explicit ParentConnection(const std::vector<std::string>& words);

  WorkerStatus& status() const { return *status_; }

  /// Sends what ProcessPool::greeting returns.
  static void greet(std::string_view bytes);
  /// Waits for a task. When there are no more, the process ends with no teardown.
  Request next();
  /// Starts the task's clock. A crash from here until the reply is the task's.
  void begin();
  void reply(std::string_view bytes) { finish_task(FrameKind::reply, bytes); }
  /// The pool replaces this worker, as it must when the device is in doubt.
  [[noreturn]] void reply_and_exit(std::string_view bytes);

 private:
  void finish_task(FrameKind kind, std::string_view bytes);

  SharedStatus status_;
  FrameReader requests_;
  std::string setup_;
  bool begun_ = false;
};

}  // namespace clpipe::core
