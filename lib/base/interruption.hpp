#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <system_error>

namespace clpipe::core {

/// From now on SIGINT, SIGTERM and SIGHUP only set `interruption_flag` and call `then`, which may be null and
/// must be safe in a signal handler. `nohup` still works. Only the command calls this, never the library.
void catch_interruptions(void (*then)() = nullptr);
const std::atomic<bool>& interruption_flag();

/// Writes to a pipe or a terminal. A reader that has stopped reading, as a pager does, must not hold up an
/// interrupted run: after a second of that, the error is `interrupted`, and later calls wait no more.
std::error_code write_to_stream(int descriptor, std::span<const std::byte> bytes);

/// A closed pipe or a limit on file sizes becomes a failed `write`, here and in the workers.
void survive_failed_writes();

}  // namespace clpipe::core
