#include "batch/loss.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

std::string stage_reached(const Activity& activity) {
  switch (activity.phase) {
    case Phase::build: return "while building its kernels";
    case Phase::init: return "while initialising its memory";
    case Phase::steps: return "during its steps";
    case Phase::verify: break;
  }
  return "during its checks";
}

Loss loss_of(const Activity& activity, const std::string& what, std::vector<std::string> notes) {
  const std::optional<Activity::Step> launch = activity.launches.read();
  const std::optional<Activity::Step> other =
      activity.launch_is_latest ? std::nullopt : activity.others.read();
  const std::optional<Activity::Step>& latest = other ? other : launch;

  std::string text = fmt::format("the case {} ", what);
  text += latest ? fmt::format("at '{}'", latest->label.data()) : stage_reached(activity);
  if (const uint64_t passes = activity.passes; passes > 0) {
    text += fmt::format(", pass {} of {}", activity.passes_done + 1, passes);
  }
  if (other && launch) {
    text +=
        fmt::format("; the last kernel submitted was '{}' on line {}", launch->label.data(), launch->line);
  }
  Message message = Message::from({Severity::error, {}, std::move(text), std::move(notes)});
  if (latest && latest->line > 0) {
    message.file = latest->file.data();
    message.line = latest->line;
    message.rendered = fmt::format("{}:{}: {}", printable(message.file), message.line, message.rendered);
  }
  return {false, std::move(message), steady_seconds() - activity.begun_at, activity.phase};
}

}  // namespace

std::string how_it_ended(std::optional<int> status) {
  if (!status) return "ended";
  if (!WIFSIGNALED(*status)) return fmt::format("exited with status {}", WEXITSTATUS(*status));
  const char* name = sigabbrev_np(WTERMSIG(*status));
  return fmt::format("{} SIG{}", may_be_inherited(status) ? "crashed with" : "was killed by",
                     name != nullptr ? name : std::to_string(WTERMSIG(*status)));
}

bool may_be_inherited(std::optional<int> status) {
  if (!status || !WIFSIGNALED(*status)) return true;
  const int signal = WTERMSIG(*status);
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGILL || signal == SIGFPE ||
         signal == SIGTRAP;
}

Loss crash_loss(const Activity& activity, std::optional<int> status) {
  std::vector<std::string> notes;
  if (status && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL) {
    notes.emplace_back("the system sends SIGKILL when memory runs out");
  } else if (may_be_inherited(status) && activity.launches.read()) {
    notes.emplace_back(
        "the usual cause is a kernel, this or an earlier one, that reads or writes outside its buffers; "
        "--sanitize runs one step at a time");
  }
  return loss_of(activity, how_it_ended(status), std::move(notes));
}

Loss timeout_loss(const Activity& activity, double limit) {
  Loss loss =
      loss_of(activity, fmt::format("timed out after {} s", limit),
              {limit == activity.timeout ? "the limit is the pipeline's timeout" : "the limit is --timeout"});
  loss.timed_out = true;
  return loss;
}

}  // namespace clpipe::core
