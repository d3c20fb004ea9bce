#include "memory/queues.hpp"

#include <algorithm>
#include <utility>

namespace clpipe::core {

Queues::Queues(const DeviceInfo& device, std::span<Queue* const> queues, CommandListener* listener)
    : batch_length_(device.is_cpu ? 128 : 1024),
      lines_(queues.size()),
      current_(lines_.data()),
      listener_(listener) {
  for (size_t k = 0; k < queues.size(); ++k) {
    lines_[k].queue = queues[k];
    lines_[k].index = k;
    lines_[k].seen.resize(queues.size());
  }
}

void Queues::wait_for_conflicts(std::span<const Touch> touches) {
  Line& line = *current_;
  for (const Touch& touch : touches) {
    // The latest uses come first, since a wait for one of them covers the earlier ones of its queue.
    const std::vector<History::Use>& uses = touch.history->uses;
    for (auto use = uses.rbegin(); use != uses.rend(); ++use) {
      Line& other = lines_[use->queue];
      const bool ordered = &other == &line || use->serial <= std::max(other.finished, line.seen[other.index]);
      if (ordered || !(use->writes || touch.writes) || !use->bytes.overlaps(touch.bytes)) continue;
      const Mark& awaited = flushed_mark(other, use->serial);
      line.queue->wait(awaited.token);
      line.seen[other.index] = awaited.serial;
      if (line.index != 0 && other.index != 0) ++counts_.cross_stream_waits;
      if (listener_ != nullptr) listener_->on_wait(other.index, use->serial, line.index, touch, use->writes);
    }
  }
}

void Queues::remember(std::span<const Touch> touches) {
  const Line& line = *current_;
  for (const Touch& touch : touches) {
    // A use can be forgotten once whatever would wait for it must wait for this one instead.
    std::erase_if(touch.history->uses, [&](const History::Use& use) {
      const bool replaced = touch.writes || (!use.writes && use.queue == line.index);
      return use.serial <= lines_[use.queue].finished || (replaced && touch.bytes.contains(use.bytes));
    });
    touch.history->uses.push_back({touch.bytes, line.index, line.submitted, touch.writes});
  }
}

void Queues::keep(const Submission& command, Token done) {
  Line& line = *current_;
  if (listener_ != nullptr) listener_->on_command(line.index, line.submitted, command, done);
  if (done && lines_.size() > 1) line.marks.push_back({line.submitted, std::move(done)});
}

void Queues::mark(size_t queue) {
  Line& line = lines_[queue];
  const uint64_t covered = line.marks.empty() ? line.finished : line.marks.back().serial;
  if (covered < line.submitted) line.marks.push_back({line.submitted, line.queue->record()});
}

const Queues::Mark& Queues::flushed_mark(Line& line, uint64_t serial) {
  // The schedule has usually left a mark just behind the command. Any later one is right too.
  if (line.marks.empty() || line.marks.back().serial < serial) mark(line.index);
  const Mark& found = *std::ranges::lower_bound(line.marks, serial, {}, &Mark::serial);
  // A mark made after the last flush has the serial of that flush, or a higher one.
  if (line.flushed <= found.serial) {
    line.queue->flush();
    line.flushed = line.submitted;
  }
  return found;
}

void Queues::mark_finished(Line& line, uint64_t serial) {
  line.finished = std::max(line.finished, serial);
  line.marks.erase(line.marks.begin(),
                   std::ranges::upper_bound(line.marks, line.finished, {}, &Mark::serial));
  if (line.finished == line.submitted) {
    line.batch_start = line.submitted;
    line.last_batch = {};
  }
  if (listener_ != nullptr) listener_->on_finished(line.index, line.finished);
}

void Queues::throttle() {
  Line& line = *current_;
  const Mark before = std::exchange(line.last_batch, {line.submitted, line.queue->record()});
  line.batch_start = line.submitted;
  line.queue->flush();
  if (!before.token) return;
  before.token->wait();
  mark_finished(line, before.serial);
}

void Queues::wait_on_host(const History& history) {
  for (const History::Use& use : history.uses) {
    Line& other = lines_[use.queue];
    if (&other == current_ || use.serial <= other.finished) continue;
    const Mark& awaited = flushed_mark(other, use.serial);
    awaited.token->wait();
    mark_finished(other, awaited.serial);
  }
}

void Queues::drain() {
  // All are flushed first, so that a lazy driver does not run them one after another.
  for (Line& line : lines_) {
    if (lines_.size() > 1 && line.finished < line.submitted) line.queue->flush();
  }
  for (Line& line : lines_) {
    if (line.finished == line.submitted) continue;
    line.queue->finish();
    mark_finished(line, line.submitted);
  }
}

}  // namespace clpipe::core
