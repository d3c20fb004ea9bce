#pragma once

namespace clpipe::core {

/// From now on SIGINT, SIGTERM and SIGHUP only make `is_interrupted` true. `nohup` still works.
void catch_interruptions();
bool is_interrupted();

/// A closed pipe or a limit on file sizes becomes a failed `write`, here and in the workers.
void survive_failed_writes();

}  // namespace clpipe::core
