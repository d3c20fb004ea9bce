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

/// The file of `--journal`: a line of JSON for each finished case, with digests of all that the result rests
/// on. It is locked for as long as this lasts.
class Journal {
 public:
  /// What a result rests on: a phrase for messages, and a digest or a value.
  using Inputs = std::map<std::string, std::string>;

  /// Opens or makes the file. Anything but a journal is an input error. `space` must outlive this.
  Journal(std::string path, CaseSpace& space);

  /// Throws unless the lines rest on the run's pipelines, devices and options as they are now, on `more`, and
  /// on the files that their cases name. `case_of` finds a line's case, if there is one.
  void require_unchanged(Inputs more, FunctionRef<std::optional<CaseRef>(const JournalEntry&)> case_of);
  /// Hands over the lines of one search, in their order. Of two for one case, the later one counts.
  std::vector<JournalEntry> take(size_t search);
  /// What earlier runs have spent on searching.
  double seconds() const { return seconds_; }

  /// Takes the digests of the files that a case reads, which must be done before it runs.
  Inputs inputs_of(CaseRef ref);
  /// Failing to write is a run error.
  void append(JournalEntry entry, const Inputs& inputs);

 private:
  void read_lines();
  std::string name_of(const std::string& file) const;
  [[noreturn]] void refuse(const std::string& change) const;

  std::string path_;
  CaseSpace& space_;
  Descriptor file_;
  std::map<size_t, std::vector<JournalEntry>> searches_;
  /// The bytes of its whole lines.
  size_t length_ = 0;
  double seconds_ = 0;
  /// Those that the lines hold, and those that every result rests on.
  Inputs written_;
  Inputs common_;
  /// By real path.
  std::map<std::string, std::string> digests_;
};

}  // namespace clpipe::core
