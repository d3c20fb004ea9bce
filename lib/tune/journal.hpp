#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/descriptor.hpp"
#include "base/function_ref.hpp"
#include "result/result.hpp"
#include "suite/case_space.hpp"

namespace clpipe::core {

/// The file of `clpipe tune --journal`, from which a killed search goes on. It has a line of JSON for each
/// finished case, with digests of the result's inputs. The file is locked while this object exists.
class Journal {
 public:
  /// What a result depends on. Each key names an input for messages, and maps to its digest or its value.
  using Inputs = std::map<std::string, std::string>;

  /// Opens or makes the file. Anything but a journal is an input error. `space` must outlive this.
  Journal(std::string path, CaseSpace& space);

  /// Throws if an input has changed since the lines were written: the run's pipelines, devices or options,
  /// one of `more`, or a file that a line's case names. `case_of` finds a line's case, if there is one.
  void require_unchanged(Inputs more, FunctionRef<std::optional<CaseRef>(const JournalEntry&)> case_of);
  /// Hands over the lines of one search, in their order. Of two for one case, the later one counts.
  std::vector<JournalEntry> take(size_t search);
  /// The time that earlier runs have spent on searching.
  double seconds() const { return seconds_; }
  /// The part of it that went to the searches after this one.
  double seconds_after(size_t search) const;

  /// Takes the digests of the files that a case reads, which must be done before it runs.
  Inputs inputs_of(CaseRef ref);
  /// Failing to write is a run error.
  void append(JournalEntry entry, const Inputs& inputs);

 private:
  void read_lines();
  std::string name_of(const std::string& file) const;
  Inputs digests_of(const std::vector<std::string>& paths);
  [[noreturn]] void refuse(const std::string& change) const;

  std::string path_;
  CaseSpace& space_;
  Descriptor file_;
  std::map<size_t, std::vector<JournalEntry>> searches_;
  /// The file's length in bytes, without a last line that was cut short.
  size_t length_ = 0;
  double seconds_ = 0;
  std::map<size_t, double> seconds_by_search_;
  /// The inputs that the file has already, and those that all results share.
  Inputs written_;
  Inputs common_;
  /// By real path.
  std::map<std::string, std::string> digests_;
};

}  // namespace clpipe::core
