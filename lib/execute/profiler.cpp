#include "execute/profiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace clpipe::core {

Profiler::Profiler(const std::vector<std::string>& queues, bool keeps_timeline)
    : keeps_timeline_(keeps_timeline), pending_(queues.size()), timeline_{.tracks = queues} {}

void Profiler::reset() {
  for (std::deque<Pending>& queue : pending_) queue.clear();
  kernels_.clear();
  timeline_ = {.tracks = std::move(timeline_.tracks)};
  shown_.clear();
}

void Profiler::on_wait(size_t from, uint64_t serial, size_t /*to*/, const Touch& touch, bool after_write) {
  const auto awaited = shown_.find({from, serial});
  if (awaited == shown_.end()) return;
  waits_.push_back({.from = awaited->second,
                    .reason = fmt::format("{}: {} after {}", touch.name, touch.writes ? "write" : "read",
                                          after_write ? "write" : "read")});
}

void Profiler::on_command(size_t queue, uint64_t serial, const Submission& command, const Token& done) {
  std::vector<Timeline::Wait> waits = std::exchange(waits_, {});
  if (!done) return;
  Pending pending{serial, done};
  if (command.sort == Submission::Sort::launch && timed_) {
    auto kernel = std::ranges::find(kernels_, command.name, &KernelTime::name);
    if (kernel == kernels_.end()) kernel = kernels_.insert(kernel, {std::string(command.name)});
    ++kernel->launches;
    kernel->bytes += bytes_ ? static_cast<uint64_t>(std::min(*bytes_, 0x1p63)) : command.bytes;
    if (flops_) kernel->flops = kernel->flops.value_or(0) + *flops_;
    pending.kernel = kernel - kernels_.begin();
  }
  if (keeps_timeline_ && timeline_.commands.size() < most_commands) {
    constexpr std::array kinds = {"launch", "copy", "fill", "upload", "download"};
    const char* kind = kinds.at(static_cast<size_t>(command.sort));
    const size_t index = timeline_.commands.size();
    std::string name = command.sort == Submission::Sort::launch ? std::string(command.name)
                                                                : fmt::format("{} {}", kind, command.name);
    timeline_.commands.push_back(
        {.name = std::move(name), .kind = kind, .track = queue, .line = line_, .bytes = command.bytes});
    pending.shown = shown_[{queue, serial}] = index;
    for (Timeline::Wait& wait : waits) timeline_.waits.push_back({wait.from, index, std::move(wait.reason)});
  } else if (keeps_timeline_) {
    ++timeline_.left_out;
  }
  if (pending.kernel || pending.shown) pending_[queue].push_back(std::move(pending));
}

void Profiler::on_finished(size_t queue, uint64_t serial) {
  for (std::deque<Pending>& line = pending_[queue]; !line.empty() && line.front().serial <= serial;
       line.pop_front()) {
    const Pending& finished = line.front();
    const Event::Times times = finished.done->times();
    const uint64_t end = std::max(times.start, times.end);
    if (finished.kernel) kernels_[*finished.kernel].seconds += 1e-9 * static_cast<double>(end - times.start);
    if (!finished.shown) continue;
    timeline_.commands[*finished.shown].start = times.start;
    timeline_.commands[*finished.shown].end = end;
  }
}

Timeline Profiler::timeline() const {
  size_t finished = timeline_.commands.size();
  for (const std::deque<Pending>& line : pending_) {
    for (const Pending& each : line) finished = std::min(finished, each.shown.value_or(finished));
  }
  Timeline timeline = timeline_;
  timeline.left_out += timeline.commands.size() - finished;
  timeline.commands.resize(finished);
  std::erase_if(timeline.waits, [&](const Timeline::Wait& wait) { return wait.to >= finished; });
  return timeline;
}

}  // namespace clpipe::core
