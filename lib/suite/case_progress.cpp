#include "suite/case_progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/backends.hpp"
#include "base/clock.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

static_assert(sizeof(CaseProgress) <= sizeof(WorkerStatus::notes));

constexpr auto relaxed = std::memory_order_relaxed;

template <size_t Size>
void copy_text(std::string_view text, std::array<char, Size>& to) {
  to[text.copy(to.data(), Size - 1)] = '\0';
}

std::string_view stage_reached(Phase phase) {
  switch (phase) {
    case Phase::build: return "while building its kernels or evaluating its declarations";
    case Phase::init: return "while initialising its memory";
    case Phase::steps: return "during its steps";
    case Phase::verify: break;
  }
  return "during its checks";
}

std::vector<std::string> likely_causes(const Loss& loss, bool has_launched, std::string_view own_limit) {
  if (loss.cause == Loss::Cause::timeout && !own_limit.empty()) return {std::string(own_limit)};
  if (loss.cause == Loss::Cause::timeout)
    return {loss.is_own_limit ? "the limit is the pipeline's timeout" : "the limit is --timeout"};
  if (loss.signal == SIGKILL) return {"the system sends SIGKILL when memory runs out"};
  if (const auto cause = loss.signal == SIGABRT ? driver_abort_cause() : std::nullopt) return {*cause};
  if (loss.cause != Loss::Cause::crash || !has_launched) return {};
  return {
      "the usual cause is a kernel, this or an earlier one, that reads or writes outside its buffers; "
      "--sanitize runs one step at a time"};
}

}  // namespace

const CaseProgress& CaseProgress::in(const WorkerStatus& status) {
  return *reinterpret_cast<const CaseProgress*>(status.notes.data());
}

std::optional<CaseProgress::Step> CaseProgress::Steps::read() const {
  const size_t slot = latest;
  if (slot >= size) return std::nullopt;
  // A kernel's wild write may have reached this memory.
  Step step = slots[slot];
  step.label.back() = step.file.back() = '\0';
  return step;
}

ProgressWriter::ProgressWriter(WorkerStatus& status)
    : status_(status), progress_(*reinterpret_cast<CaseProgress*>(status.notes.data())) {}

void ProgressWriter::reset() {
  progress_.record_count.store(0, relaxed);
  on_phase(Phase::build);
}

void ProgressWriter::on_phase(Phase phase) {
  progress_.phase.store(phase, relaxed);
  progress_.passes.store(0, relaxed);
  progress_.others.latest.store(CaseProgress::Steps::size, relaxed);
  progress_.launch_is_latest.store(false, relaxed);
  if (phase != Phase::build && phase != Phase::init) return;
  progress_.launches.latest.store(CaseProgress::Steps::size, relaxed);
  ++generation_;
}

void ProgressWriter::on_timeout(double seconds) {
  if (status_.timeout == 0 || seconds < status_.timeout) status_.timeout = seconds;
}

void ProgressWriter::on_repetition() { status_.begun_at = steady_seconds(); }

void ProgressWriter::on_pause() { status_.begun_at = std::numeric_limits<double>::max(); }

void ProgressWriter::reach(const StepInfo& step, bool is_launch) {
  CaseProgress::Steps& steps = is_launch ? progress_.launches : progress_.others;
  const size_t slot = reinterpret_cast<uintptr_t>(&step) % CaseProgress::Steps::size;
  if (SlotOwner& owner = owners_[is_launch ? 1 : 0][slot];
      owner.step != &step || owner.generation != generation_) {
    owner = {&step, generation_};
    CaseProgress::Step& described = steps.slots[slot];
    copy_text(step.label, described.label);
    copy_text(step.where.file ? std::string_view(step.where.file->path()) : "", described.file);
    described.line = step.where.line();
  }
  steps.latest.store(slot, relaxed);
  progress_.launch_is_latest.store(is_launch, relaxed);
}

void ProgressWriter::on_pass(uint64_t done, uint64_t passes) {
  if (done == 0) progress_.loop_begun_at.store(steady_seconds(), relaxed);
  progress_.passes.store(passes, relaxed);
  progress_.passes_done.store(done, relaxed);
}

void ProgressWriter::on_record(size_t index, std::string_view name, Number value) {
  if (index >= progress_.records.size()) return;
  progress_.records[index].value = value;
  if (index < progress_.record_count.load(relaxed)) return;
  copy_text(name, progress_.records[index].name);
  progress_.record_count = index + 1;
}

void ProgressWriter::on_print(std::string_view line) {
  fmt::print("{}\n", line);
  static_cast<void>(std::fflush(stdout));
}

Message loss_message(const Loss& loss, const CaseProgress& progress, std::string_view own_limit) {
  if (loss.cause == Loss::Cause::no_start) {
    return Message::from({Severity::error,
                          {},
                          fmt::format("a worker {} while starting", loss.what),
                          {"`clinfo` shows whether the OpenCL driver works"}});
  }
  const std::optional<CaseProgress::Step> launch = progress.launches.read();
  const std::optional<CaseProgress::Step> other =
      progress.launch_is_latest ? std::nullopt : progress.others.read();
  const std::optional<CaseProgress::Step>& latest = other ? other : launch;
  std::string text = fmt::format("the case {} ", loss.what);
  text += latest ? fmt::format("at '{}'", latest->label.data()) : stage_reached(progress.phase);
  if (const uint64_t passes = progress.passes; passes > 0)
    text += fmt::format(", pass {} of {}", progress.passes_done + 1, passes);
  if (other && launch)
    text +=
        fmt::format("; the last kernel submitted was '{}' on line {}", launch->label.data(), launch->line);

  Message message = Message::from(
      {Severity::error, {}, std::move(text), likely_causes(loss, launch.has_value(), own_limit)});
  if (latest && latest->line > 0) {
    message.file = latest->file.data();
    message.line = latest->line;
    message.rendered = fmt::format("{}:{}: {}", printable(message.file), message.line, message.rendered);
  }
  return message;
}

void add_loss(CaseResult& result, const Loss& loss, const CaseProgress& progress,
              std::string_view own_limit) {
  add_error(result, Fault::run, loss_message(loss, progress, own_limit));
  if (loss.cause == Loss::Cause::no_start) return;
  (progress.phase == Phase::build ? result.seconds.build : result.seconds.steps) =
      std::max(loss.seconds, 0.0);
  for (CaseProgress::Record record :
       std::span(progress.records).first(std::min(progress.record_count.load(), progress.records.size()))) {
    record.name.back() = '\0';
    result.records.emplace_back(record.name.data(), record.value);
  }
}

}  // namespace clpipe::core
