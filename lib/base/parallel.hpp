#pragma once

#include <cstddef>

#include "base/function_ref.hpp"

namespace clpipe::core {

/// The cores that this process may use, or `CLPIPE_THREADS`.
size_t thread_count();

/// Calls `task(k)` for each k below `count`, on several threads if there are several tasks. If tasks
/// throw, the caller gets the exception of the lowest k, so an error does not depend on the thread count.
/// A call from inside a task runs on that task's thread.
void parallel_for(size_t count, FunctionRef<void(size_t)> task);

}  // namespace clpipe::core
