#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "capture/recording.hpp"

namespace clpipe::core {

/// Runs a command with the capture layer, which records into `folder`, and waits for it. `control` gives the
/// layer its settings and comes back with its counts. An interruption, or `timeout` seconds unless that is 0,
/// ends the command and its children.
///
/// The result says how the command failed, as in `was ended by SIGSEGV`, and is empty if it did not. A
/// command that cannot be started is an input error.
std::optional<std::string> run_recorded(const std::vector<std::string>& command,
                                        const std::filesystem::path& folder, RecordingControl& control,
                                        double timeout);

/// Whether this process has a child that has not ended. The command's orphans have become its children.
bool has_running_children();

}  // namespace clpipe::core
