#include "report/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <system_error>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/interruption.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

std::string_view environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_capable_terminal(int descriptor) {
  return isatty(descriptor) != 0 && environment_text("TERM") != "dumb";
}

bool wants_color(ColorChoice color, int descriptor) {
  if (color != ColorChoice::automatic) return color == ColorChoice::always;
  return environment_text("NO_COLOR").empty() && is_capable_terminal(descriptor);
}

/// The runner obeys a line that starts with `::`, and `##[` anywhere.
std::string without_workflow_commands(std::string text) {
  for (size_t line = 0; line < text.size(); line = std::min(text.find('\n', line), text.size()) + 1) {
    const size_t first = text.find_first_not_of(" \t", line);
    if (first != std::string::npos && text.compare(first, 2, "::") == 0) text.replace(first, 1, "\\x3a");
  }
  return replace_all(std::move(text), "##[", "##\\x5b");
}

/// The start of `line` that fits in `cells`, if a character of three or more bytes takes two.
std::string_view fitted(std::string_view line, size_t cells) {
  size_t used = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const auto byte = static_cast<unsigned char>(line[at]);
    if ((byte & 0xc0) != 0x80) used += byte >= 0xe0 ? 2 : 1;
    if (used > cells) return line.substr(0, at);
  }
  return line;
}

}  // namespace

Terminal::Terminal(ColorChoice color)
    : results_(STDOUT_FILENO),
      pending_descriptor_(STDOUT_FILENO),
      color_out_(wants_color(color, STDOUT_FILENO)),
      color_err_(wants_color(color, STDERR_FILENO)),
      in_github_actions_(environment_text("GITHUB_ACTIONS") == "true"),
      can_show_progress_(is_capable_terminal(STDERR_FILENO)) {}

void Terminal::err(std::string_view text, Ink ink) { add(STDERR_FILENO, text, ink); }

void Terminal::diagnostic(std::string_view rendered) {
  const std::string_view heading = rendered.substr(0, rendered.find('\n'));
  const size_t error = heading.find("error:");
  const size_t word = std::min(error, heading.find("warning:"));
  if (word == std::string_view::npos) {
    err(rendered);
    return;
  }
  const size_t after = heading.find(':', word) + 1;
  err(rendered.substr(0, word), Ink::strong);
  err(rendered.substr(word, after - word), word == error ? Ink::bad : Ink::caution);
  err(rendered.substr(after));
}

void Terminal::verbatim(std::string_view text) {
  turn_to(results_);
  pending_ += text;
}

void Terminal::leave_standard_output() { results_ = STDERR_FILENO; }

void Terminal::add(int descriptor, std::string_view text, Ink ink) {
  static constexpr std::array codes = {"", "32", "1;31", "33", "2", "1"};
  if (text.empty()) return;
  turn_to(descriptor);
  const std::string safe = in_github_actions_ ? without_workflow_commands(printable(text)) : printable(text);
  if (ink != Ink::plain && (descriptor == STDOUT_FILENO ? color_out_ : color_err_)) {
    pending_ += fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<size_t>(ink)), safe);
  } else {
    pending_ += safe;
  }
  mid_line_ = !text.ends_with('\n');
}

void Terminal::turn_to(int descriptor) {
  constexpr size_t most_pending = 65536;
  if (descriptor != pending_descriptor_ || pending_.size() > most_pending) flush();
  pending_descriptor_ = descriptor;
}

void Terminal::show_progress(std::string_view line) {
  flush();
  if (!can_show_progress_ || mid_line_) return;
  winsize size{};
  const size_t cells = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  const std::string safe = replace_all(printable_line(line), "\t", " ");
  write_all(STDERR_FILENO, fmt::format("{}{}", erase_line, fitted(safe, cells - 1)));
  progress_shown_ = !line.empty();
}

void Terminal::flush() {
  if (pending_.empty()) return;
  if (std::exchange(progress_shown_, false)) write_all(STDERR_FILENO, erase_line);
  write_all(pending_descriptor_, pending_);
  pending_.clear();
}

void Terminal::finish() {
  flush();
  if (const int error = std::exchange(write_error_, 0)) {
    fail_run({}, fmt::format("cannot write to standard output: {}", std::generic_category().message(error)));
  }
}

void Terminal::write_all(int descriptor, std::string_view bytes) {
  const std::error_code failure = write_to_stream(descriptor, std::as_bytes(std::span(bytes)));
  if (failure && failure != std::errc::broken_pipe && descriptor == STDOUT_FILENO)
    write_error_ = failure.value();
}

}  // namespace clpipe::core
