#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "reference/python_call.hpp"
#include "reference/python_process.hpp"

namespace clpipe::core {

/// Calls references in one Python interpreter, which starts when it is first needed and again after a crash.
/// It keeps their results, and drops the least recently used ones past a bound.
class References {
 public:
  NpyBytes call(const PythonCall& call, const PythonProcess::Listener& listener);
  /// Starts afresh if the user has changed a module that has been imported.
  void expect_edits();
  /// The files of the modules that references have named, and of those beside a pipeline that they imported.
  std::vector<std::string> module_files() const;

 private:
  /// A file's time of last change, and its size.
  using FileStamp = std::pair<std::filesystem::file_time_type, uintmax_t>;
  /// Each has the digest of its call.
  using Results = std::list<std::pair<std::string, NpyBytes>>;

  static FileStamp stamp_of(const std::string& path);
  NpyBytes ask_interpreter(const PythonCall& call, const PythonProcess::Listener& listener);
  void keep(const std::string& key, const NpyBytes& result);

  std::unique_ptr<PythonProcess> process_;
  std::map<std::string, FileStamp> modules_;
  /// The most recently used is first.
  Results results_;
  std::map<std::string, Results::iterator> by_key_;
  size_t kept_bytes_ = 0;
};

}  // namespace clpipe::core
