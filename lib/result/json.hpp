#pragma once

#include <filesystem>

#include "base/files.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// A case a line.
void write_json(const RunResult& run, AtomicFile& file);

/// Unknown fields are passed over, and missing ones other than a case's `id` and `status` keep their
/// defaults. Anything but a result is an input error that names the file.
RunResult read_json(const std::filesystem::path& path);

}  // namespace clpipe::core
