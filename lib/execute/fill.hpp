#pragma once

#include "execute/workspace.hpp"

namespace clpipe::core {

// Each sets memory on whichever side costs less. `records_event` is as in Submission.

/// Gives every buffer its `init`, or poison.
void initialise_memory(Workspace& workspace);
/// Copies the buffers that `initial(...)` names, and sends to the device those that kernels use.
void ready_memory_for_steps(Workspace& workspace);

void run_fill(Workspace& workspace, const FillStep& step, bool records_event);
void run_copy(Workspace& workspace, const CopyStep& step, bool records_event);

}  // namespace clpipe::core
