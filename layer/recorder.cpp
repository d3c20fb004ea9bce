#include "recorder.hpp"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <utility>

#include "base/function_ref.hpp"

namespace clpipe::core {
namespace {

/// So many released objects, and about so many bytes of them, are kept for a check of their final contents.
constexpr size_t most_released = 32;
constexpr uint64_t most_released_bytes = uint64_t{256} << 20;
/// A busy queue is kept alive, so there is a bound on those too.
constexpr size_t most_busy_queues = 64;

bool has_changed_on_host(const TrackedMemory& root) {
  return root.idle_hash && root.idle_hash != root.hash_host_memory();
}

}  // namespace

bool Recorder::note_busy(cl_command_queue queue) {
  if (std::ranges::find(busy_queues_, queue) == busy_queues_.end()) {
    if (busy_queues_.size() == most_busy_queues) drain();
    opencl.clRetainCommandQueue(queue);
    busy_queues_.push_back(queue);
    is_serial_on_cpu_ = busy_queues_.size() == 1 && runs_in_order(queue) && runs_on_cpu(queue);
  }
  return is_serial_on_cpu_;
}

void Recorder::drain() {
  for (cl_command_queue queue : busy_queues_) opencl.clFlush(queue);
  for (cl_command_queue queue : std::exchange(busy_queues_, {})) {
    opencl.clFinish(queue);
    opencl.clReleaseCommandQueue(queue);
  }
  log_.reach(launch_count_ + 1);
}

void Recorder::note_gap(const std::string& what) {
  if (gaps_.insert(what).second) log_.append(RecordedGap{what});
}

MemoryBox Recorder::numbered(const MemoryPart& part) {
  if (!part.root->number) {
    part.root->number = memory_count_++;
    log_.append(part.root->layout);
  }
  MemoryBox box = part.box;
  box.memory = *part.root->number;
  return box;
}

std::optional<std::string> Recorder::read(const MemoryPart& part, cl_command_queue queue) {
  if (!log_.has_room(part.box.size())) return std::nullopt;
  drain();
  std::string bytes;
  const cl_int status = part.root->read(part.box, queue, bytes);
  if (status == CL_SUCCESS) return bytes;
  note_gap("the rest of the run, since reading the device's memory failed with OpenCL error " +
           std::to_string(status));
  control_.has_stopped = true;
  return std::nullopt;
}

void Recorder::log_contents(const MemoryPart& part, cl_command_queue queue) {
  if (const auto bytes = read(part, queue)) log_.append(RecordedWrite{numbered(part), log_.store(*bytes)});
}

/// Brings the log up to date with a root that a recorded command is about to use.
void Recorder::prepare(const Root& root, cl_command_queue queue) {
  if (has_changed_on_host(*root)) leave_out(root, queue);
  if (std::exchange(root->is_stale, false) || root->open_write_maps > 0)
    log_contents({root, root->whole()}, queue);
  note_use(root);
}

void Recorder::note_use(const Root& root) {
  if (root->host == nullptr) return;
  root->idle_hash.reset();
  root->idle_contents.reset();
  used_host_buffers_.insert(root);
}

void Recorder::note_computed(const Root& root) {
  root->is_computed = true;
  if ((has_read_ && root->host == nullptr) || !root->number || std::exchange(root->is_unchecked, true))
    return;
  unchecked_[*root->number] = root;
}

void Recorder::check(const Root& root, RecordedRead::Cause cause, cl_command_queue queue) {
  if (!std::exchange(root->is_unchecked, false)) return;
  const MemoryPart all{root, root->whole()};
  unchecked_.erase(*root->number);
  // The program's own memory is known to be there only while a command is about to use it.
  std::optional<std::string> bytes = std::exchange(all.root->idle_contents, std::nullopt);
  if (!bytes && (all.root->host == nullptr || cause == RecordedRead::Cause::boundary))
    bytes = read(all, queue);
  if (control_.selects() || root->host != nullptr) cause = RecordedRead::Cause::boundary;
  if (bytes) log_.append(RecordedRead{numbered(all), log_.store(*bytes), cause});
}

/// For a root that something is about to change without a record.
void Recorder::leave_out(const Root& root, cl_command_queue queue) {
  if (!root->obstacle.empty()) return;
  check(root, RecordedRead::Cause::boundary, queue);
  root->is_stale = true;
  root->idle_hash.reset();
}

bool Recorder::is_chosen(const std::string& kernel) {
  const std::string_view names = control_.kernels.data();
  ++control_.launches;
  if (!names.empty() && names.find(" " + kernel + " ") == std::string_view::npos) return false;
  has_counted_ = true;
  const uint64_t place = ++control_.matching_launches;
  return place >= control_.first && place <= control_.last;
}

uint64_t Recorder::kernel_number(const CommandEffect::Launch& launch, cl_command_queue queue) {
  TrackedProgram& program = *launch.program;
  if (!program.number) {
    program.number = program_count_++;
    log_.append(program.module ? *program.module : program.files.joined());
  }
  const auto [entry, is_new] = program.kernels.try_emplace(launch.name, kernel_count_);
  if (!is_new) return entry->second;
  std::string device;
  if (queue != nullptr) {
    auto* const id = ask_driver<cl_device_id>(opencl.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
    device = ask_driver_for_text(opencl.clGetDeviceInfo, id, CL_DEVICE_NAME);
  }
  log_.append(RecordedKernel{*program.number, launch.name, device});
  return kernel_count_++;
}

void Recorder::before_launch(CommandEffect::Launch& launch, const std::string& obstacle,
                             cl_command_queue queue) {
  const bool is_wanted = is_chosen(launch.name);
  if (!is_wanted || !obstacle.empty()) {
    if (is_wanted) note_gap("the launches of '" + launch.name + "', which use " + obstacle);
    for (const Root& root : launch.memory) leave_out(root, queue);
    return;
  }
  auto root = launch.memory.begin();
  for (RecordedArgument& argument : launch.record.arguments) {
    auto* const memory = std::get_if<RecordedArgument::Memory>(&argument.meaning);
    if (memory == nullptr) continue;
    prepare(*root, queue);
    memory->memory = numbered({*root++}).memory;
  }
  launch.record.kernel = kernel_number(launch, queue);
  launch.record.number = logged_launch_ = ++launch_count_;
  // The record is lent, so that the next launch can reuse its storage.
  CaptureRecord record = std::move(launch.record);
  log_.append(record);
  launch.record = std::get<RecordedLaunch>(std::move(record));
  has_logged_ = true;
}

void Recorder::before(CommandEffect& effect, cl_command_queue queue) {
  has_logged_ = has_counted_ = false;
  logged_launch_ = 0;
  if (!is_recording()) return;
  const auto is_usable = [](const MemoryPart& part) {
    return part.root && part.root->obstacle.empty() && part.root->holds(part.box);
  };
  // A command that is out of bounds will be refused. Other memory that cannot be recorded is reported by the
  // launches that use it, and whatever is copied from it is stored as data.
  if (const auto* copy = std::get_if<CommandEffect::Copy>(&effect.action);
      copy != nullptr && !is_usable(copy->from))
    effect.action = CommandEffect::Write{MemoryPart(copy->to)};
  if (const auto* copy = std::get_if<CommandEffect::Copy>(&effect.action);
      copy != nullptr && !is_usable(copy->to))
    effect.action = CommandEffect::Read{MemoryPart(copy->from)};

  const Overloaded record{
      [](std::monostate) {},
      [&](CommandEffect::Launch& launch) { before_launch(launch, effect.obstacle, queue); },
      [&](const CommandEffect::Write& write) {
        if (!is_usable(write.to)) return void(effect.action = {});
        const Root& root = write.to.root;
        if (control_.selects()) return leave_out(root, queue);
        if (root->idle_hash && root->open_write_maps == 0) prepare(root, queue);
      },
      [&](const CommandEffect::Read& wanted) {
        const MemoryPart& part = wanted.from;
        if (control_.selects() || !is_usable(part) || !part.root->is_computed || part.root->is_stale) return;
        if (has_changed_on_host(*part.root)) return;
        const std::optional<std::string> bytes = read(part, queue);
        const uint64_t stored = log_.stored_bytes();
        if (bytes) log_.append(RecordedRead{numbered(part), log_.store(*bytes)});
        has_logged_ = bytes.has_value();
        has_read_news_ = log_.stored_bytes() > stored;
      },
      [&](const CommandEffect::Copy& copy) {
        if (control_.selects()) return leave_out(copy.to.root, queue);
        prepare(copy.from.root, queue);
        prepare(copy.to.root, queue);
      },
      [&](const CommandEffect::Gap& gap) {
        if (!control_.selects()) note_gap(gap.what);
        for (const Root& root : gap.memory) leave_out(root, queue);
      },
  };
  std::visit(record, effect.action);
}

void Recorder::after(const CommandEffect& effect, cl_command_queue queue, bool was_taken) {
  if (!was_taken) {
    if (has_logged_) log_.take_back();
    if (has_counted_) --control_.matching_launches;
    if (logged_launch_ != 0) --launch_count_;
    return;
  }
  if (!is_recording()) return;
  const Overloaded record{
      [](const auto& /*other*/) {},
      [&](const CommandEffect::Launch& launch) {
        if (logged_launch_ == 0) return;
        for (const Root& root : launch.memory) note_computed(root);
        if (control_.matching_launches < control_.last) return;
        while (!unchecked_.empty())
          check(Root(unchecked_.begin()->second), RecordedRead::Cause::boundary, queue);
      },
      [&](const CommandEffect::Write& write) {
        const Root& root = write.to.root;
        if (control_.selects() || (root->is_stale && write.to.box.size() < root->layout.size)) return;
        root->is_stale = false;
        note_use(root);
        if (write.pattern.empty()) return log_contents(write.to, queue);
        log_.append(RecordedWrite{numbered(write.to), log_.store(write.pattern)});
      },
      [&](const CommandEffect::Read& /*read*/) {
        if (!has_logged_ || !has_read_news_ || std::exchange(has_read_, true)) return;
        for (const auto& [number, root] : unchecked_) root->is_unchecked = root->host != nullptr;
        std::erase_if(unchecked_, [](const auto& entry) { return !entry.second->is_unchecked; });
        released_.clear();
      },
      [&](const CommandEffect::Copy& copy) {
        if (control_.selects()) return;
        log_.append(RecordedCopy{numbered(copy.from), numbered(copy.to)});
        if (copy.from.root->is_computed || copy.to.root->is_computed) note_computed(copy.to.root);
      },
  };
  std::visit(record, effect.action);
}

void Recorder::note_wait() {
  if (used_host_buffers_.empty() || !is_recording()) return;
  drain();
  for (const Root& root : std::exchange(used_host_buffers_, {})) {
    root->idle_hash = root->hash_host_memory();
    if (root->is_unchecked) root->idle_contents = read({root, root->whole()}, nullptr);
  }
}

void Recorder::note_release(const std::shared_ptr<TrackedMemory>& memory) {
  used_host_buffers_.erase(memory);
  if (memory->host != nullptr) check(memory, RecordedRead::Cause::end, nullptr);
  if (!memory->is_unchecked) return;
  released_.push_back(memory);
  const auto add_size = [](uint64_t sum, const Root& root) { return sum + root->layout.size; };
  while (released_.size() > most_released || std::accumulate(released_.begin() + 1, released_.end(),
                                                             uint64_t{0}, add_size) > most_released_bytes) {
    const Root oldest = std::move(released_.front());
    released_.pop_front();
    if (control_.selects()) check(oldest, RecordedRead::Cause::end, nullptr);
    oldest->is_unchecked = false;
    unchecked_.erase(*oldest->number);
  }
}

void Recorder::finish() {
  while (is_recording() && !unchecked_.empty())
    check(Root(unchecked_.begin()->second), RecordedRead::Cause::end, nullptr);
}

}  // namespace clpipe::core
