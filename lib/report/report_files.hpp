#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/function_ref.hpp"
#include "result/result.hpp"

namespace clpipe::core {

struct ReportFormat {
  /// Its option, without the dashes.
  const char* name;
  const char* help;
  void (*write)(const RunResult&, AtomicFile&);
};

std::span<const ReportFormat> report_formats();

/// The reports that a command was asked for.
class ReportFiles {
 public:
  /// `format` is the name of one of `report_formats`. `-` is standard output.
  void add(std::string_view format, const std::string& path);
  /// A file that its command writes by itself. It is checked as a report is. `kind` has no `write`, and must
  /// outlive this.
  void reserve(const ReportFormat& kind, const std::string& path);
  bool empty() const { return wanted_.empty(); }
  bool has(std::string_view format) const;
  bool takes_standard_output() const;
  /// Of the files that the reports replace.
  std::vector<std::string> real_paths() const;
  /// The files that every shard would write.
  std::vector<std::string> without_shard_number() const;

  /// Puts the number in place of `{shard}`, and throws now if a path cannot be written or is given twice.
  void prepare(size_t shard = 1);
  /// Throws if a report would replace this file, which need not exist yet.
  void protect(const std::filesystem::path& file, std::string_view role = "pipeline") const;
  /// Writes each that it can, and returns the errors of the others.
  std::vector<Message> write(const RunResult& run) const;
  /// Likewise for a command whose result is of another kind.
  std::vector<Message> write_each(FunctionRef<void(const ReportFormat&, AtomicFile&)> write_one) const;

 private:
  struct Wanted {
    const ReportFormat* format;
    std::string path;
    /// The file that it replaces, unless it is a stream.
    std::optional<std::filesystem::path> real;
  };
  std::vector<Wanted> wanted_;
};

}  // namespace clpipe::core
