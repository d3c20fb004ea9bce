#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "device/device.hpp"

namespace clpipe::core {

/// Who last wrote which bytes of one storage, and who has read them since.
struct History {
  struct Use {
    Range bytes;
    size_t queue = 0;
    /// The command's number in its queue, from 1.
    uint64_t serial = 0;
    bool writes = false;
  };

  std::vector<Use> uses;
};

/// What a command does to one storage.
struct Touch {
  History* history = nullptr;
  Range bytes;
  bool writes = false;
  /// The buffer's name, for a trace.
  std::string_view name;
};

struct Submission {
  enum class Sort : uint8_t { launch, copy, fill, upload, download, mapping };

  Sort sort = Sort::launch;
  std::string_view name;
  uint64_t bytes = 0;
  /// Another queue may wait for it, so it makes an event.
  bool records_event = false;
};

/// Hears of every command. With one of these, each command makes an event.
class CommandListener {
 public:
  virtual ~CommandListener() = default;

  /// The next command of queue `to` waits for command `serial` of queue `from`.
  virtual void on_wait(size_t from, uint64_t serial, size_t to, const Touch& touch, bool after_write) = 0;
  virtual void on_command(size_t queue, uint64_t serial, const Submission& command, const Token& done) = 0;
  /// The queue's commands up to `serial` have finished.
  virtual void on_finished(size_t queue, uint64_t serial) = 0;
};

/// Submits commands to in-order queues, so that two which touch the same bytes, one of them writing, run in
/// the order of submission. It bounds the work in flight. Queue 0 is for steps outside any stream.
class Queues {
 public:
  struct Counts {
    uint64_t cross_stream_waits = 0;
    uint64_t bytes_to_device = 0;
    uint64_t bytes_to_host = 0;
  };

  Queues(const DeviceInfo& device, std::span<Queue* const> queues, CommandListener* listener = nullptr);

  size_t size() const { return states_.size(); }
  /// Chooses the queue for the commands that follow.
  void select(size_t queue) { current_ = &states_[queue]; }
  Queue& current() { return *current_->queue; }
  Counts& counts() { return counts_; }
  bool has_listener() const { return listener_ != nullptr; }

  /// `issue(queue, done)` gives the command to the queue, and passes `done` on with it.
  template <class Issue>
  void submit(const Submission& command, std::span<const Touch> touches, Issue&& issue) {
    QueueState& state = *current_;
    const bool tracked = states_.size() > 1;
    if (tracked) wait_for_conflicts(touches);
    Token done;
    issue(*state.queue, command.records_event || listener_ != nullptr ? &done : nullptr);
    ++state.submitted;
    if (tracked) remember(touches);
    if (done || listener_ != nullptr) keep(command, std::move(done));
    if (state.submitted - state.batch_start >= batch_length_) throttle();
  }

  /// The selected queue's last command was a read or a map, which returns only once the queue is empty.
  void note_finished() { note_finished_up_to(*current_, current_->submitted); }
  /// Blocks the host until the selected queue is empty.
  void finish() {
    current().finish();
    note_finished();
  }
  /// Records the present end of a queue, so that a later wait need not cover what is submitted after it.
  void add_checkpoint(size_t queue);
  /// Blocks the host until the other queues are done with a storage.
  void wait_on_host(const History& history);
  /// Blocks the host until every queue is empty.
  void drain();

 private:
  struct Checkpoint {
    uint64_t serial = 0;
    Token token;
  };
  struct QueueState {
    Queue* queue = nullptr;
    size_t index = 0;
    uint64_t submitted = 0;
    uint64_t flushed = 0;
    uint64_t finished = 0;
    /// For each queue, how many of its commands this one has waited for.
    std::vector<uint64_t> seen;
    /// Unfinished points that can be waited for, in order.
    std::vector<Checkpoint> checkpoints;
    uint64_t batch_start = 0;
    Checkpoint last_batch;
  };

  void wait_for_conflicts(std::span<const Touch> touches);
  void remember(std::span<const Touch> touches);
  void keep(const Submission& command, Token done);
  void throttle();
  const Checkpoint& flushed_checkpoint(QueueState& state, uint64_t serial);
  void note_finished_up_to(QueueState& state, uint64_t serial);

  /// Waiting for the batch before last keeps the device busy, and at most two batches in flight. A CPU device
  /// is quicker with short ones, whose commands stay in the cache; on a GPU the wait costs more than that.
  uint64_t batch_length_;
  std::vector<QueueState> states_;
  QueueState* current_;
  CommandListener* listener_;
  Counts counts_;
};

}  // namespace clpipe::core
