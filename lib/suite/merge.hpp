#pragma once

#include <string>
#include <utility>
#include <vector>

#include "result/result.hpp"

namespace clpipe::core {

/// A result and the name of its file.
using NamedRun = std::pair<std::string, RunResult>;

/// Shards are put back in the order of the whole run, and other results follow each other. A missing,
/// repeated or foreign shard, or a case that is there twice on one device, is an input error.
RunResult merge_runs(std::vector<NamedRun> parts);

}  // namespace clpipe::core
