#pragma once

#include <string>

namespace clpipe::core {

/// The path of the clpipe executable, which workers are started from. The shared library takes the one that
/// was installed with it, and the static library the one that was built with it.
std::string worker_program();

/// For the executable itself, whose workers are copies of it.
void set_worker_program(std::string path);

}  // namespace clpipe::core
