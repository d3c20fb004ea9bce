#include "batch/worker_link.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sys/prctl.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <utility>

#include "base/files.hpp"
#include "execute/runtime.hpp"
#include "opencl/devices.hpp"
#include "report/log.hpp"
#include "result/wire.hpp"

namespace clpipe::core {
namespace {

void write_to_parent(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) _exit(1);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void send_to_parent(FrameKind kind, std::string_view payload) {
  static std::mutex mutex;
  std::string bytes;
  append_frame(bytes, kind, payload);
  const std::lock_guard lock(mutex);
  write_to_parent(worker_reply_descriptor, bytes);
}

/// Returns the id of the shared Activity.
int tie_to_parent(const std::vector<std::string>& words) {
  if (words.size() != 3) fail_input({}, "'worker' is for clpipe's own use");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent may have died before that took hold.
  if (std::to_string(getppid()) != words[0]) _exit(1);
  prctl(PR_SET_NAME, "clpipe");
  // Drivers start linkers, which must not keep the channel open.
  for (const int each : {worker_request_descriptor, worker_reply_descriptor})
    fcntl(each, F_SETFD, FD_CLOEXEC);
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ));
  start_logging(words[2] == "verbose");
  return std::stoi(words[1]);
}

/// The next case wants buffers much like the last one's. Giving their pages back in between, only to fault
/// them in again, would take a third of a short case.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

}  // namespace

WorkerLink::WorkerLink(const std::vector<std::string>& words)
    : activity_(tie_to_parent(words)), observer_(*activity_) {
  keep_freed_memory();
  AtomicFile::announce_to(getppid(), [](const std::filesystem::path& hidden) {
    send_to_parent(FrameKind::hidden_file, hidden.native());
  });
  try {
    devices_ = list_opencl_devices();
    send_to_parent(FrameKind::devices, pack(devices_));
  } catch (const Error& error) {
    send_to_parent(FrameKind::no_devices,
                   pack(std::pair(error.diagnostic().message, error.diagnostic().notes)));
  }
}

WorkerLink::~WorkerLink() = default;

WorkerLink::Task WorkerLink::next() {
  bool setup_is_new = false;
  while (true) {
    while (const std::optional<ChannelFrame> frame = requests_.next()) {
      if (frame->kind == FrameKind::task) return {frame->payload, setup_, setup_is_new};
      setup_ = frame->payload;
      setup_is_new = true;
    }
    if (!requests_.fill(worker_request_descriptor)) _exit(0);
  }
}

std::optional<std::string_view> WorkerLink::peek() const {
  const std::optional<ChannelFrame> frame = requests_.peek();
  return frame && frame->kind == FrameKind::task ? std::optional(frame->payload) : std::nullopt;
}

Runtime& WorkerLink::runtime(const DeviceInfo& device, bool use_disk_cache) {
  if (runtime_ && open_index_ == device.index) return *runtime_;
  if (device.index >= devices_.size() || devices_[device.index].name != device.name) {
    fail_run({}, fmt::format("the device '{}' was there when the run began, and has gone", device.name));
  }
  runtime_.reset();
  device_ = open_opencl_device(device.index);
  runtime_ = std::make_unique<Runtime>(*device_, use_disk_cache);
  open_index_ = device.index;
  return *runtime_;
}

ActivityObserver& WorkerLink::begin() {
  if (!std::exchange(begun_, true)) observer_.begin_task();
  return observer_;
}

void WorkerLink::reply(std::string_view bytes) { finish_task(FrameKind::reply, bytes); }

void WorkerLink::reply_and_retire(std::string_view bytes) {
  finish_task(FrameKind::last_reply, bytes);
  _exit(0);
}

void WorkerLink::finish_task(FrameKind kind, std::string_view bytes) {
  begin();
  begun_ = false;
  observer_.end_task();
  static_cast<void>(std::fflush(stdout));
  write_to_parent(STDOUT_FILENO, end_of_task_output);
  send_to_parent(kind, bytes);
}

}  // namespace clpipe::core
