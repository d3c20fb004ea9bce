#pragma once

#include <mutex>

namespace clpipe::core {

/// Compilers based on Clang print `1 error generated.` to the process's stderr, and no option stops them.
/// While this lives, stderr is held back; afterwards all but those lines is passed on.
class QuietCompiler {
 public:
  QuietCompiler();
  QuietCompiler(const QuietCompiler&) = delete;
  QuietCompiler& operator=(const QuietCompiler&) = delete;
  ~QuietCompiler();

 private:
  std::unique_lock<std::mutex> turn_;
  int original_ = -1;
  int held_ = -1;
};

}  // namespace clpipe::core
