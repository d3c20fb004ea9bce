#pragma once

#include <string>
#include <string_view>

#include "base/files.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// A row a case, with a column for each param and each recorded value.
void write_csv(const RunResult& run, AtomicFile& file);

/// Text as one cell. What a spreadsheet would take for a formula gets a leading apostrophe.
std::string csv_cell(std::string_view text);

}  // namespace clpipe::core
