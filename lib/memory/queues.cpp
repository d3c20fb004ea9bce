#include "memory/queues.hpp"

#include <algorithm>
#include <utility>

namespace clpipe::core {

Queues::Queues(const DeviceInfo& device, std::span<Queue* const> queues, CommandListener* listener)
    : batch_length_(device.is_cpu ? 128 : 1024),
      states_(queues.size()),
      current_(states_.data()),
      listener_(listener) {
  for (size_t k = 0; k < queues.size(); ++k) {
    states_[k].queue = queues[k];
    states_[k].index = k;
    states_[k].seen.resize(queues.size());
  }
}

void Queues::wait_for_conflicts(std::span<const Touch> touches) {
  QueueState& state = *current_;
  for (const Touch& touch : touches) {
    // The latest uses come first, since a wait for one of them covers the earlier ones of its queue.
    const std::vector<History::Use>& uses = touch.history->uses;
    for (auto use = uses.rbegin(); use != uses.rend(); ++use) {
      QueueState& other = states_[use->queue];
      const bool ordered =
          &other == &state || use->serial <= std::max(other.finished, state.seen[other.index]);
      if (ordered || !(use->writes || touch.writes) || !use->bytes.overlaps(touch.bytes)) continue;
      const Checkpoint& awaited = flushed_checkpoint(other, use->serial);
      state.queue->wait(awaited.token);
      state.seen[other.index] = awaited.serial;
      if (state.index != 0 && other.index != 0) ++counts_.cross_stream_waits;
      if (listener_ != nullptr) listener_->on_wait(other.index, use->serial, state.index, touch, use->writes);
    }
  }
}

void Queues::remember(std::span<const Touch> touches) {
  const QueueState& state = *current_;
  for (const Touch& touch : touches) {
    // A use can be forgotten once whatever would wait for it must wait for this one instead.
    std::erase_if(touch.history->uses, [&](const History::Use& use) {
      const bool replaced = touch.writes || (!use.writes && use.queue == state.index);
      return use.serial <= states_[use.queue].finished || (replaced && touch.bytes.contains(use.bytes));
    });
    touch.history->uses.push_back({touch.bytes, state.index, state.submitted, touch.writes});
  }
}

void Queues::keep(const Submission& command, Token done) {
  QueueState& state = *current_;
  if (listener_ != nullptr) listener_->on_command(state.index, state.submitted, command, done);
  if (done && states_.size() > 1) state.checkpoints.push_back({state.submitted, std::move(done)});
}

void Queues::add_checkpoint(size_t queue) {
  QueueState& state = states_[queue];
  const uint64_t covered = state.checkpoints.empty() ? state.finished : state.checkpoints.back().serial;
  if (covered < state.submitted) state.checkpoints.push_back({state.submitted, state.queue->record()});
}

const Queues::Checkpoint& Queues::flushed_checkpoint(QueueState& state, uint64_t serial) {
  // The schedule has usually left a checkpoint just behind the command. Any later one is right too.
  if (state.checkpoints.empty() || state.checkpoints.back().serial < serial) add_checkpoint(state.index);
  const Checkpoint& found = *std::ranges::lower_bound(state.checkpoints, serial, {}, &Checkpoint::serial);
  // A checkpoint made after the last flush has the serial of that flush, or a higher one.
  if (state.flushed <= found.serial) {
    state.queue->flush();
    state.flushed = state.submitted;
  }
  return found;
}

void Queues::note_finished_up_to(QueueState& state, uint64_t serial) {
  state.finished = std::max(state.finished, serial);
  state.checkpoints.erase(
      state.checkpoints.begin(),
      std::ranges::upper_bound(state.checkpoints, state.finished, {}, &Checkpoint::serial));
  if (state.finished == state.submitted) {
    state.batch_start = state.submitted;
    state.last_batch = {};
  }
  if (listener_ != nullptr) listener_->on_finished(state.index, state.finished);
}

void Queues::throttle() {
  QueueState& state = *current_;
  const Checkpoint before = std::exchange(state.last_batch, {state.submitted, state.queue->record()});
  state.batch_start = state.submitted;
  state.queue->flush();
  if (!before.token) return;
  before.token->wait();
  note_finished_up_to(state, before.serial);
}

void Queues::wait_on_host(const History& history) {
  for (const History::Use& use : history.uses) {
    QueueState& other = states_[use.queue];
    if (&other == current_ || use.serial <= other.finished) continue;
    const Checkpoint& awaited = flushed_checkpoint(other, use.serial);
    awaited.token->wait();
    note_finished_up_to(other, awaited.serial);
  }
}

void Queues::drain() {
  // All are flushed first, so that a lazy driver does not run them one after another.
  for (QueueState& state : states_) {
    if (states_.size() > 1 && state.finished < state.submitted) state.queue->flush();
  }
  for (QueueState& state : states_) {
    if (state.finished == state.submitted) continue;
    state.queue->finish();
    note_finished_up_to(state, state.submitted);
  }
}

}  // namespace clpipe::core
