#pragma once

#include <set>
#include <string>
#include <string_view>

#include "result/result.hpp"

namespace clpipe::core {

/// GitHub Actions workflow commands that mark the lines at fault, each line once.
class Annotations {
 public:
  /// Those that `result` adds, each with its line end.
  std::string of(const CaseResult& result);
  std::string of(const Message& message, std::string_view title);

 private:
  std::set<std::string> marked_;
};

}  // namespace clpipe::core
