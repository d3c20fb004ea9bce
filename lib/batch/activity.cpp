#include "batch/activity.hpp"

#include <fmt/core.h>
#include <sys/shm.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>

#include "base/diagnostic.hpp"

namespace clpipe::core {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

template <size_t Size>
void copy_text(std::string_view text, std::array<char, Size>& to) {
  to[text.copy(to.data(), Size - 1)] = '\0';
}

}  // namespace

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::optional<Activity::Step> Activity::Steps::read() const {
  const size_t slot = latest;
  if (slot >= size) return std::nullopt;
  // A kernel's wild write may have reached this memory.
  Step step = slots[slot];
  step.label.back() = step.file.back() = '\0';
  return step;
}

// System V memory, unlike a mapped file, is not subject to `ulimit -f`.
SharedActivity::SharedActivity() : SharedActivity(shmget(IPC_PRIVATE, sizeof(Activity), 0600)) {
  shmctl(id_, IPC_RMID, nullptr);
}

SharedActivity::SharedActivity(int id)
    : id_(id), activity_(id < 0 ? nullptr : static_cast<Activity*>(shmat(id, nullptr, 0))) {
  if (id < 0 || reinterpret_cast<intptr_t>(activity_) == -1) {
    fail_run({},
             fmt::format("cannot share memory with a worker: {}", std::generic_category().message(errno)));
  }
}

SharedActivity::~SharedActivity() { shmdt(activity_); }

void ActivityObserver::begin_task() {
  activity_.timeout.store(0, relaxed);
  activity_.begun_at.store(steady_seconds(), relaxed);
  on_phase(Phase::build);
  ++activity_.tasks_begun;
}

void ActivityObserver::end_task() {
  idle_work_.reset();
  const double seconds = steady_seconds() - activity_.begun_at;
  const double usual = activity_.usual_seconds;
  activity_.usual_seconds.store(seconds > usual ? seconds : (seconds + usual) / 2, relaxed);
}

void ActivityObserver::on_phase(Phase phase) {
  activity_.phase.store(phase, relaxed);
  activity_.passes.store(0, relaxed);
  activity_.others.latest.store(Activity::Steps::size, relaxed);
  activity_.launch_is_latest.store(false, relaxed);
  if (phase != Phase::build && phase != Phase::init) return;
  activity_.launches.latest.store(Activity::Steps::size, relaxed);
  ++era_;
}

void ActivityObserver::reach(const StepInfo& step, bool is_launch) {
  Activity::Steps& steps = is_launch ? activity_.launches : activity_.others;
  const size_t slot = reinterpret_cast<uintptr_t>(&step) % Activity::Steps::size;
  if (Tenant& tenant = tenants_[is_launch ? 1 : 0][slot]; tenant.step != &step || tenant.era != era_) {
    tenant = {&step, era_};
    Activity::Step& described = steps.slots[slot];
    copy_text(step.label, described.label);
    copy_text(step.where.file ? std::string_view(step.where.file->path()) : "", described.file);
    described.line = step.where.line();
  }
  steps.latest.store(slot, relaxed);
  activity_.launch_is_latest.store(is_launch, relaxed);
}

void ActivityObserver::on_pass(uint64_t done, uint64_t passes) {
  if (done == 0) activity_.loop_begun_at.store(steady_seconds(), relaxed);
  activity_.passes.store(passes, relaxed);
  activity_.passes_done.store(done, relaxed);
}

void ActivityObserver::on_idle() {
  if (idle_work_) (*idle_work_)();
}

void ActivityObserver::on_print(std::string_view line) {
  fmt::print("{}\n", line);
  static_cast<void>(std::fflush(stdout));
}

}  // namespace clpipe::core
