#include "report/console.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"
#include "report/wording.hpp"
#include "result/fields.hpp"
#include "result/verdict.hpp"

namespace clpipe::core {
namespace {

constexpr size_t most_cases_listed = 200;
constexpr size_t most_cases_explained = 50;

Ink ink_for(const CaseResult& result) {
  if (went_wrong(result.status)) return Ink::bad;
  return result.status == Status::passed && !result.unchecked ? Ink::good : Ink::caution;
}

bool has_error_message(const CaseResult& result) {
  return std::ranges::count(result.messages, Severity::error, &Message::severity) > 0;
}

std::string passed_remark(const CaseResult& result) {
  const size_t checks = std::ranges::count(result.checks, Status::passed, &CheckResult::status);
  return fmt::format("  ({}, {})", result.unchecked ? "unchecked" : counted(checks, "check"),
                     duration_text(total_seconds(result.seconds)));
}

std::string work_done(const CaseResult& result) {
  const Counts& counts = result.counts;
  const Seconds& seconds = result.seconds;
  return fmt::format(
      "  build {}, init {}, steps {}, verify {}\n  {}, {} launched, {} empty, {}, {} up, {} down\n",
      duration_text(seconds.build), duration_text(seconds.init), duration_text(seconds.steps),
      duration_text(seconds.verify), counted(counts.builds, "build"), counted(counts.launches, "kernel"),
      counts.empty_launches, counted(counts.cross_stream_waits, "cross-stream wait"),
      byte_size(counts.bytes_to_device), byte_size(counts.bytes_to_host));
}

}  // namespace

void Console::expect_cases(size_t count) { large_ = count > most_cases_listed; }

void Console::stream_output(std::string_view device, std::string_view text) {
  if (is_quiet() || text.empty()) return;
  name_device(device);
  terminal_.out(text);
  streamed_ = true;
}

void Console::show(const CaseResult& result) {
  std::vector<const Message*> news;
  for (const Message& message : result.messages) {
    if (is_new(message.rendered)) news.push_back(&message);
  }
  const bool streamed = std::exchange(streamed_, false);
  if (streamed || deserves_line(result, !news.empty())) {
    name_device(device_label(result));
    if (!streamed) terminal_.out(result.output);
    show_status(result, !news.empty());
    if (went_wrong(result.status) || verbosity_ == Verbosity::verbose) show_failed_checks(result);
  } else if (result.status == Status::error) {
    ++unlisted_errors_;
    return;
  }
  for (const Message* message : news) terminal_.diagnostic(message->rendered);
  const bool repeats = result.status == Status::error && news.empty() && has_error_message(result);
  if (!result.rerun.empty() && !repeats)
    terminal_.out(fmt::format("  rerun: {}\n", result.rerun), Ink::faint);
  if (terminal_.in_github_actions()) terminal_.verbatim(annotations_.of(result));
}

void Console::show(const Message& message) {
  terminal_.diagnostic(message.rendered);
  if (terminal_.in_github_actions()) terminal_.verbatim(annotations_.of(message, "clpipe"));
}

void Console::revise(const CaseResult& result) {
  CaseResult news = result;
  news.output.clear();
  news.checks.clear();
  show(news);
}

void Console::show_updates(const RunResult& run) {
  if (is_quiet()) return;
  std::set<std::string_view> shown;
  for (const CaseResult& result : run.cases) {
    for (const WrittenFile& file : result.written) {
      if (!file.change || !shown.insert(file.path).second) continue;
      terminal_.out("updated  ", Ink::caution);
      terminal_.out(printable_line(shown_path(file.path)));
      terminal_.out(fmt::format("  ({})\n", printable_line(*file.change)), Ink::faint);
    }
  }
}

bool Console::is_new(const std::string& text) { return seen_.insert(std::hash<std::string>()(text)).second; }

bool Console::deserves_line(const CaseResult& result, bool has_news) {
  if (verbosity_ == Verbosity::verbose || result.status == Status::failed) return true;
  if (result.status == Status::error) return has_news || !large_ || !has_error_message(result);
  if (is_quiet() || result.status == Status::not_run) return false;
  if (!large_ || has_news || !result.output.empty()) return true;
  return result.status != Status::passed && is_new(result.message);
}

void Console::name_device(std::string_view device) {
  if (device.empty() || device == device_) return;
  device_ = device;
  terminal_.out(fmt::format("device   {}\n", printable_line(device)), Ink::faint);
}

void Console::show_status(const CaseResult& result, bool has_news) {
  terminal_.out(fmt::format("{:<9}", word_for(result.status)), ink_for(result));
  terminal_.out(printable_line(result.id));
  if (result.status == Status::passed) {
    terminal_.out(passed_remark(result), Ink::faint);
  } else if (result.status == Status::error && has_error_message(result)) {
    if (!has_news) terminal_.out("  (as above)", Ink::faint);
  } else if (!result.message.empty()) {
    terminal_.out(": " + printable_line(result.message));
  }
  for (const auto& [name, value] : result.records)
    terminal_.out(fmt::format("  {}={}", name, to_string(value)));
  terminal_.out("\n");
  if (verbosity_ == Verbosity::verbose && total_seconds(result.seconds) > 0) {
    terminal_.out(work_done(result), Ink::faint);
  }
}

void Console::show_failed_checks(const CaseResult& result) {
  const bool in_full = verbosity_ == Verbosity::verbose || explained_cases_ < most_cases_explained;
  bool any = false;
  for (const CheckResult& check : result.checks) {
    if (check.status != Status::failed) continue;
    const std::string text = failed_check_text(check);
    const std::string_view shown = in_full ? trim(text) : std::string_view(text).substr(0, text.find('\n'));
    for (const std::string_view line : split(shown, '\n')) terminal_.out(fmt::format("  {}\n", line));
    any = true;
  }
  explained_cases_ += any ? 1 : 0;
}

void Console::remark(std::string_view line) { terminal_.err(printable_line(line) + "\n", Ink::caution); }

void Console::conclude(const RunResult& run) {
  if (unlisted_errors_ > 0) {
    remark(fmt::format("{} had an error shown above; -v lists them", counted(unlisted_errors_, "more case")));
  }
  for (const Message& error : run.errors) show(error);
  if (run.interrupted) remark("the run was interrupted");
  const ExitStatus status = exit_status(run);
  const Ink wrong = status == ExitStatus::nothing_ran ? Ink::caution : Ink::bad;
  terminal_.out(summary_line(run), status == ExitStatus::success ? Ink::good : wrong);
  terminal_.out("\n");
}

}  // namespace clpipe::core
