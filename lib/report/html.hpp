#pragma once

#include "base/files.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// One page that needs no network: failures first, then timings and a table of each pipeline's cases.
/// The caller commits the file.
void write_html(const RunResult& result, AtomicFile& file);

}  // namespace clpipe::core
