#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "batch/batch_options.hpp"
#include "batch/suite.hpp"

namespace clpipe::core {

/// A device to run on, or the reason that there is none.
struct Target {
  std::optional<DeviceInfo> device;
  /// Its name, made distinct from the other targets'.
  std::string label;
  std::optional<Diagnostic> absence;
};

/// The cases of one document on one target.
struct Series {
  const SuiteDocument* document = nullptr;
  size_t target = 0;
  /// Without one, a single case stands for the document: an error, or a skip if `where` drops every case.
  std::optional<Sweep> sweep;
  /// Every case gets these.
  std::vector<Message> messages;
  /// Set if the cases cannot run.
  std::optional<Fault> fault;
};

/// The cases that a command runs, in the order in which they are reported.
class Selection {
 public:
  /// The suite and the options must outlive it. An id that matches nothing, among others that do, is an input
  /// error.
  Selection(const Suite& suite, std::vector<Target> targets, const BatchOptions& options);

  size_t size() const { return entries_.size(); }
  const std::optional<Shard>& shard() const { return shard_; }
  /// Why no case was chosen, if none was.
  const std::string& why_empty() const { return why_empty_; }

  const Series& series(size_t position) const { return series_[entries_[position].series]; }
  size_t index_in_series(size_t position) const { return entries_[position].index; }
  const Target& target(size_t position) const { return targets_[series(position).target]; }
  const SuiteFile& file(size_t position) const { return suite_.files[series(position).document->file]; }

  std::string id(size_t position) const;
  /// The result of a case that has not run: an `error` or a skip if it cannot, else `not_run`.
  CaseResult blank(size_t position) const;
  /// Gives a worker's result its full id, its device and the warnings of its file.
  void complete(size_t position, CaseResult& result) const;
  /// The shell command that runs that case alone.
  std::string rerun_command(size_t position) const;

 private:
  struct Entry {
    uint32_t series = 0;
    uint32_t index = 0;
  };

  Series make_series(const SuiteDocument& document, size_t target) const;
  /// Its id in a run of its file alone.
  std::string own_id(Entry entry) const;
  void keep_filtered();
  void keep_named();
  void keep_shard();

  const Suite& suite_;
  const BatchOptions& options_;
  std::vector<Target> targets_;
  std::vector<Series> series_;
  std::vector<Entry> entries_;
  std::optional<Shard> shard_;
  std::string why_empty_;
};

/// A word as a POSIX shell needs it. Control characters take bash's `$'...'`.
std::string shell_quoted(const std::string& word);

}  // namespace clpipe::core
