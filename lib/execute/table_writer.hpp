#pragma once

#include "base/digest.hpp"
#include "base/files.hpp"
#include "execute/workspace.hpp"
#include "result/result.hpp"

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace clpipe::core {

/// The tables that the `append` steps of one case write. The first row replaces the file, and each row is
/// handed to the system at once, so that it can be read during the run and outlives a crash.
class TableWriter {
 public:
  explicit TableWriter(Workspace& workspace) : workspace_(workspace) {}

  /// Adds the step's row, and returns the table's real path.
  std::string append(const AppendStep& step);
  /// Writes just the header of each table that has a fixed path and got no row, so that the file does not
  /// keep an earlier run's rows.
  void start_unused();
  /// Forgets the tables, so that the next row of each replaces its file again.
  void reset();
  bool writes(const std::string& real_path) const { return tables_.contains(real_path); }

  /// Adds the files, and the rows to plot.
  void add_to(CaseResult& result) const;

 private:
  struct Table {
    /// Where the rows go, which is a hidden file under RunOptions::private_saves.
    std::filesystem::path target;
    /// Null while it is closed to spare descriptors.
    std::unique_ptr<AtomicFile> file;
    Digest digest;
    /// Every `stride`th row, kept for the reports.
    AppendedTable sample;
    uint64_t stride = 1;
    std::vector<double> last_row;
  };

  /// Whether the rows go to a file. When a case is repeated, they do only if it reads files and is not being
  /// timed.
  bool is_writing() const;
  std::string start(const AppendStep& step);
  void write(Table& table, const std::vector<std::string>& cells);

  Workspace& workspace_;
  /// By real path.
  std::map<std::string, Table> tables_;
  std::map<std::filesystem::path, std::string> real_paths_;
  /// Those whose files are open, the oldest first.
  std::deque<Table*> open_;
};

}  // namespace clpipe::core
