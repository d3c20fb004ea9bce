#pragma once

#include <string>

#include "execute/instance.hpp"

namespace clpipe::core {

// The forms of `clpipe plan`, for an Instance that was bound with no mistake.

/// Programs, memory, the steps on their queues, and each possible wait.
std::string plan_as_text(Instance& instance);
/// The same steps and waits, for Graphviz.
std::string plan_as_dot(Instance& instance);
/// What the compiler gets. Each program is under a comment that names its kernels, if there are several.
/// Where one did not build, it is that one alone.
std::string plan_sources(const Instance& instance);

}  // namespace clpipe::core
