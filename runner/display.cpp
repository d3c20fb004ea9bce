#include "display.hpp"

#include <fmt/core.h>

#include <atomic>
#include <string_view>
#include <unordered_set>

#include "api/suite_state.hpp"
#include "base/interruption.hpp"
#include "base/text.hpp"
#include "report/console.hpp"
#include "report/progress.hpp"
#include "suite/run_state.hpp"

namespace clpipe::core {
namespace {

std::atomic<Suite*> suite_to_cancel = nullptr;

}  // namespace

Display::Display(Console& console, Suite& suite) : console_(console) {
  if (suite.state().reports.takes_standard_output()) console.terminal().leave_standard_output();
  suite_to_cancel = &suite;
  catch_interruptions([] {
    if (Suite* running = suite_to_cancel) running->cancel();
  });
}

Display::~Display() { suite_to_cancel = nullptr; }

void Display::on_start(size_t cases) {
  cases_to_come_ = cases;
  console_.expect_cases(cases);
}

void Display::on_output(std::string_view device, std::string_view text) {
  console_.stream_output(device, text);
}

void Display::on_case(const clpipe::Case& result) {
  console_.show(detail::result_of(result));
  // The reports come next, and may take a while.
  if (--cases_to_come_ == 0) console_.terminal().flush();
}

void Display::on_change(const clpipe::Case& result) { console_.revise(detail::result_of(result)); }

void Display::on_progress(const Progress& progress) {
  constexpr double interval = 0.2;
  Terminal& terminal = console_.terminal();
  terminal.flush();
  if (!terminal.can_show_progress() || console_.is_quiet() ||
      progress.seconds - progress_shown_at_ < interval)
    return;
  progress_shown_at_ = progress.seconds;
  terminal.show_progress(progress_line(progress));
}

void Display::on_note(std::string_view line) { console_.remark(line); }

void Display::on_log(std::string_view text) { console_.terminal().err(text); }

void Display::conclude(const clpipe::Run& run) {
  console_.show_updates(run.state().result);
  console_.conclude(run.state().result);
}

void Display::list(const clpipe::Run& run) {
  Terminal& terminal = console_.terminal();
  std::unordered_set<std::string_view> listed;
  for (const CaseResult& result : run.state().result.cases) {
    if (listed.insert(result.id).second) terminal.out(printable_line(result.id) + "\n");
    if (result.status != Status::error) continue;
    for (const Message& message : result.messages) terminal.diagnostic(message.rendered);
  }
  for (const Message& error : run.state().result.errors) terminal.diagnostic(error.rendered);
}

ExitStatus status_under_exit_zero(ExitStatus status, bool has_reports, bool reports_written,
                                  Console& console) {
  if (!has_reports && status != ExitStatus::success)
    console.remark(
        fmt::format("--exit-zero hides exit status {}, and no report keeps it", static_cast<int>(status)));
  return reports_written ? ExitStatus::success : status;
}

}  // namespace clpipe::core
