#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// A case a line.
void write_json(const RunResult& run, AtomicFile& file);

/// Unknown fields are passed over, and missing ones other than a case's `id` and `status` keep their
/// defaults. Anything but a result is an input error that names the file.
RunResult read_json(const std::filesystem::path& path);

/// One line, with its end.
std::string journal_line(const JournalEntry& entry);
/// It has no value if the line is anything else.
std::optional<JournalEntry> read_journal_line(std::string_view line);

}  // namespace clpipe::core
