#include "base/diagnostic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

size_t character_start(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && (text[at] & 0xc0) == 0x80) --at;
  return at;
}

/// Blanks as wide as `text`. Tabs are kept, and CJK characters take two cells.
std::string blanks_under(std::string_view text) {
  std::string blanks;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte & 0xc0) == 0x80) continue;
    blanks += c == '\t' ? "\t" : byte >= 0xe3 && byte <= 0xed ? "  " : " ";
  }
  return blanks;
}

/// The line with a caret under the place. Only the part around it is shown of a very long line.
std::string excerpt(const Location& where) {
  constexpr size_t reach = 100;
  const size_t number = where.line();
  const std::string_view line = where.file->line_text(number);
  const size_t at = std::min<size_t>(where.offset - where.file->line_start(number), line.size());
  const size_t from = at > reach ? character_start(line, at - reach / 2) : 0;
  const size_t to = character_start(line, std::min(line.size(), at + 2 * reach));
  const std::string before = (from > 0 ? "..." : "") + printable(line.substr(from, at - from));
  const std::string_view rest = line.substr(at, std::max(to, at) - at);
  const size_t width = blanks_under(printable(rest.substr(0, where.length))).size();
  return fmt::format("{:>5} | {}{}{}\n      | {}^{}\n", number, before, printable(rest),
                     to < line.size() ? "..." : "", blanks_under(before),
                     std::string(std::max<size_t>(width, 1) - 1, '~'));
}

}  // namespace

std::string Diagnostic::render() const {
  std::string text;
  if (where.file) text = fmt::format("{}:{}:{}: ", printable(where.path()), where.line(), where.column());
  text += fmt::format("{}: {}\n", severity == Severity::error ? "error" : "warning", printable(message));
  if (where.file) text += excerpt(where);
  for (const std::string& note : notes) {
    const char* margin = "      = ";
    for (const std::string_view line : split(note, '\n')) {
      text += fmt::format("{}{}\n", std::exchange(margin, "        "), printable(line));
    }
  }
  return text;
}

void Error::place_at(const Location& where) {
  if (!diagnostic_.where.file) diagnostic_.where = where;
}

void fail_input(Location where, std::string message, std::vector<std::string> notes) {
  throw Error(Fault::input, {Severity::error, std::move(where), std::move(message), std::move(notes)});
}

void fail_run(Location where, std::string message, std::vector<std::string> notes) {
  throw Error(Fault::run, {Severity::error, std::move(where), std::move(message), std::move(notes)});
}

void fail_exceeding_device(Fault fault, Location where, std::string message) {
  throw Error(fault,
              {.where = std::move(where), .message = std::move(message), .cause = Cause::exceeds_device});
}

void fail_unsupported(Location where, std::string message) {
  throw Error(Fault::input,
              {.where = std::move(where), .message = std::move(message), .cause = Cause::unsupported});
}

void Diagnostics::add(Diagnostic diagnostic) {
  const bool is_error = diagnostic.severity == Severity::error;
  if (is_error) count_failure();
  if ((is_error ? errors_ : found_.size() - errors_) == limit_) return;
  auto key = fmt::format("{}:{}:{}", diagnostic.where.path(), diagnostic.where.offset, diagnostic.message);
  if (!seen_.insert(std::move(key)).second) return;
  if (is_error && ++errors_ == limit_)
    diagnostic.notes.emplace_back("the file's further mistakes are not shown");
  found_.push_back(std::move(diagnostic));
}

void Diagnostics::error(Location where, std::string message, std::vector<std::string> notes) {
  add({Severity::error, std::move(where), std::move(message), std::move(notes)});
}

void Diagnostics::warn(Location where, std::string message, std::vector<std::string> notes) {
  add({Severity::warning, std::move(where), std::move(message), std::move(notes)});
}

std::vector<Diagnostic> Diagnostics::sorted() const {
  if (found_.size() < 2) return found_;
  std::map<std::string, size_t> file_order;
  for (const Diagnostic& each : found_) file_order.try_emplace(each.where.path(), file_order.size());
  const auto place = [&](const Diagnostic& d) {
    return std::pair(file_order[d.where.path()], d.where.offset);
  };
  std::vector<Diagnostic> result = found_;
  std::stable_sort(result.begin(), result.end(),
                   [&](const Diagnostic& a, const Diagnostic& b) { return place(a) < place(b); });
  return result;
}

}  // namespace clpipe::core
