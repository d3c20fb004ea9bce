#include "source/build_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

constexpr size_t most_messages = 20;

/// Takes the number that `text` starts with.
std::optional<size_t> take_number(std::string_view& text) {
  size_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<LogEntry::Kind> take_kind(std::string_view& text) {
  if (take_prefix(text, "error: ") || take_prefix(text, "fatal error: ")) return LogEntry::Kind::error;
  if (take_prefix(text, "warning: ")) return LogEntry::Kind::warning;
  if (take_prefix(text, "note: ")) return LogEntry::Kind::note;
  return std::nullopt;
}

std::optional<LogEntry> read_log_line(std::string_view line) {
  const std::optional<LogEntry::Kind> leading_kind = take_kind(line);
  for (size_t colon = line.find(':'); colon != std::string_view::npos; colon = line.find(':', colon + 1)) {
    std::string_view rest = line.substr(colon + 1);
    const std::optional<size_t> number = take_number(rest);
    const std::optional<size_t> column = number && take_prefix(rest, ":") ? take_number(rest) : std::nullopt;
    if (!number || !column) continue;
    if (const size_t end = rest.find(">: ");
        rest.starts_with(" <Spelling=") && end != std::string_view::npos) {
      rest.remove_prefix(end + 1);
    }
    if (!take_prefix(rest, ": ")) continue;
    const std::optional<LogEntry::Kind> kind = leading_kind ? leading_kind : take_kind(rest);
    if (kind)
      return LogEntry{*kind, std::string(line.substr(0, colon)), *number, *column, std::string(trim(rest))};
  }
  return std::nullopt;
}

/// The number that follows `word` in `text`. What comes after it is left in `text`.
std::optional<size_t> number_after(std::string_view word, std::string_view& text) {
  const size_t at = text.find(word);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + word.size());
  return take_number(text);
}

/// Where a log entry points.
struct LogTarget {
  /// Without a file if it is in none of the user's.
  Location where;
  bool is_own_line = false;
  std::optional<size_t> refusal;
};

/// For a header that the compiler found by itself, through a link.
Location place_behind_link(const GatheredSource& source, const LogEntry& entry) {
  std::string_view rest = entry.file;
  const std::optional<size_t> link = number_after(GatheredSource::link_word, rest);
  if (!link || *link >= source.search_dirs.size() || !take_prefix(rest, "/")) return {};
  Location where;
  Diagnostics().attempt([&] {
    where = SourceUnit::from_file(source.search_dirs[*link] / rest, {}).place(entry.line, entry.column);
  });
  return where;
}

/// A driver that ignores `#line` counts the lines of the text or of a header's copy, and has a name of its
/// own for the text.
LogTarget target_of(const GatheredSource& source, const LogEntry& entry) {
  if (source.renumbers_lines && entry.file != "<kernel>" && entry.file != "<clpipe>") return {};
  // Intel's compiler repeats the name as `#line` spelt it, with its escapes.
  const auto names = [&](const SourceUnit& unit) {
    return entry.file == unit.name() || '"' + entry.file + '"' == c_string_literal(unit.name());
  };
  for (const GatheredSource::Piece& piece : source.pieces) {
    if (names(piece.unit)) return {piece.unit.place(entry.line, entry.column)};
  }
  for (const GatheredSource::Header& header : source.headers) {
    if (names(header.unit)) return {header.unit.place(entry.line, entry.column)};
    if (entry.file.ends_with(header.copy_name)) return {header.unit.place(entry.line - 1, entry.column)};
  }
  if (Location linked = place_behind_link(source, entry); linked.file) return {std::move(linked)};
  const bool is_drivers_own =
      entry.file.ends_with(".h") || entry.file == "<built-in>" || entry.file == "<command line>";
  // NVRTC follows `#line`, so any other name is that of a toolkit's header.
  if (is_drivers_own || (source.language == SourceLanguage::cuda && !entry.file.starts_with('<'))) return {};
  if (const auto own = source.own_lines.find(entry.line); own != source.own_lines.end()) {
    return {own->second.where, true, own->second.refusal};
  }
  for (auto piece = source.pieces.rbegin(); piece != source.pieces.rend(); ++piece) {
    if (entry.line >= piece->first_line)
      return {piece->unit.place(entry.line - piece->first_line + 1, entry.column)};
  }
  return {};
}

std::optional<size_t> refusal_of(const GatheredSource& source, const LogEntry& entry) {
  if (entry.kind != LogEntry::Kind::error) return std::nullopt;
  std::string_view message = entry.message;
  const std::optional<size_t> named = number_after(GatheredSource::refusal_word, message);
  if (named && *named < source.refusals.size()) return named;
  return source.is_complete ? std::nullopt : target_of(source, entry).refusal;
}

/// With names as the source spells them.
std::string plain_message(std::string message) {
  constexpr std::string_view renamed = "'_cl_";
  for (size_t at = 0; (at = message.find(renamed, at)) != std::string::npos;)
    message.erase(++at, renamed.size() - 1);
  return message;
}

/// For a place in a `source` whose lines are not those of the pipeline's file, as in quotes with `\n`: the
/// line of the source that holds it.
std::vector<std::string> inline_line_note(const GatheredSource& source, const Location& where) {
  const SourceUnit& unit = source.pieces.back().unit;
  if (unit.name() == where.path() || unit.place(1, 1).file != where.file ||
      where.offset < unit.place(1, 1).offset)
    return {};
  const std::vector<std::string_view> lines = split(unit.text(), '\n');
  for (size_t k = lines.size(); lines.size() > 1 && k-- > 0;) {
    const std::string_view line = trim(lines[k]);
    if (line.empty() || unit.place(k + 1, line.data() - lines[k].data() + 1).offset > where.offset) continue;
    if (trim(where.file->line_text(where.line())) == line) break;
    return {fmt::format("this is line {} of the source: {}", k + 1, line)};
  }
  return {};
}

Diagnostic diagnostic_of(const GatheredSource& source, const LogEntry& entry) {
  Diagnostic found{.severity = entry.kind == LogEntry::Kind::error ? Severity::error : Severity::warning,
                   .where = target_of(source, entry).where,
                   .message = plain_message(entry.message)};
  if (found.where.file) return found;
  found.where = source.where;
  found.message = fmt::format("{}:{}:{}: {}", entry.file, entry.line, entry.column, found.message);
  return found;
}

std::string one_line(const Diagnostic& diagnostic, std::string_view kind) {
  return fmt::format("{}:{}: {}: {}", diagnostic.where.brief(), diagnostic.where.column(), kind,
                     diagnostic.message);
}

/// The line in which a compiler says that the kernel needs more of something than the device has.
std::optional<std::string_view> exceeded_limit(std::string_view log) {
  // From the compilers of NVIDIA, AMD and Intel.
  constexpr std::array phrases = {
      "uses too much",   "too many registers", "register allocation failed", "local memory limit exceeded",
      ") exceeds limit", "slm size exceeds"};
  for (const std::string_view line : split(log, '\n')) {
    const std::string lower = lower_case(line);
    const auto has = [&](const char* phrase) { return lower.find(phrase) != std::string::npos; };
    if ((has("error") || has("fatal")) && std::ranges::any_of(phrases, has)) return trim(line);
  }
  return std::nullopt;
}

Diagnostic unplaced_error(const GatheredSource& source, std::string_view log, bool bad_options) {
  Diagnostic error{.where = bad_options && source.options_where.file ? source.options_where : source.where,
                   .message = bad_options
                                  ? fmt::format("the compiler refuses the options '{}'", source.options)
                                  : "the program does not build"};
  std::vector<std::string> lines;
  for (const std::string_view line : split(log, '\n')) {
    const bool is_noise = trim(line).empty() || line.find("overriding noinline") != std::string_view::npos;
    if (!is_noise && lines.size() < most_messages) lines.emplace_back(line);
  }
  if (!lines.empty()) error.notes.push_back(join(lines, "\n"));
  if (const auto line = bad_options ? std::nullopt : exceeded_limit(log)) {
    error.message += fmt::format(": {}", *line);
    error.cause = Cause::exceeds_device;
  }
  return error;
}

}  // namespace

std::vector<LogEntry> read_build_log(std::string_view log) {
  std::vector<LogEntry> entries;
  for (const std::string_view line : split(log, '\n')) {
    if (auto entry = read_log_line(line)) entries.push_back(std::move(*entry));
  }
  return entries;
}

std::vector<Diagnostic> build_warnings(const GatheredSource& source, std::string_view log) {
  std::vector<Diagnostic> warnings;
  for (const LogEntry& entry : read_build_log(log)) {
    // A CPU's compiler says this of wide vectors, though every call is compiled alike.
    const bool is_noise = entry.message.find("changes the ABI") != std::string::npos;
    if (entry.kind != LogEntry::Kind::warning || is_noise) continue;
    const LogTarget target = target_of(source, entry);
    if (target.is_own_line || (!target.where.file && !source.renumbers_lines)) continue;
    warnings.push_back(diagnostic_of(source, entry));
    if (warnings.size() == most_messages) break;
  }
  return warnings;
}

Diagnostic build_error(const GatheredSource& source, std::string_view log, bool bad_options) {
  const std::vector<LogEntry> entries = read_build_log(log);
  // Other errors may only follow from a refusal.
  for (const LogEntry& entry : entries) {
    if (const std::optional<size_t> refusal = refusal_of(source, entry)) return source.refusals[*refusal];
  }
  const auto first = std::ranges::find(entries, LogEntry::Kind::error, &LogEntry::kind);
  if (first == entries.end() || bad_options) return unplaced_error(source, log, bad_options);

  Diagnostic error = diagnostic_of(source, *first);
  if (const LogTarget target = target_of(source, *first); target.where.file && !target.is_own_line)
    error.notes = inline_line_note(source, target.where);
  if (exceeded_limit("error: " + first->message)) error.cause = Cause::exceeds_device;
  size_t later_errors = 0;
  for (auto entry = first + 1; entry != entries.end(); ++entry) {
    if (entry->kind == LogEntry::Kind::error && ++later_errors < most_messages) {
      error.notes.push_back(one_line(diagnostic_of(source, *entry), "error"));
    } else if (entry->kind == LogEntry::Kind::note && later_errors == 0 &&
               error.notes.size() < most_messages && target_of(source, *entry).where.file) {
      error.notes.push_back(one_line(diagnostic_of(source, *entry), "note"));
    }
  }
  if (later_errors >= most_messages) {
    error.notes.push_back("and " + counted(later_errors - most_messages + 1, "more error"));
  }
  return error;
}

}  // namespace clpipe::core
