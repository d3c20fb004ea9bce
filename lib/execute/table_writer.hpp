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

  /// Returns the table's real path.
  std::string append(const AppendStep& step);
  /// Gives its header to each table with a fixed path that got no row, so that no earlier run's rows stay.
  void start_unused();
  /// The next row of each table is its first again.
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
    /// It has every `stride`th row.
    AppendedTable sample;
    uint64_t stride = 1;
    std::vector<double> last_row;
  };

  /// Whether the rows are written anywhere. A repetition writes only those that it may read back.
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
