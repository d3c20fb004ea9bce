#pragma once

#include "execute/workspace.hpp"

namespace clpipe::core {

// Each offers the work to the Offloader, and says whether that settled it.

bool offload_fill(Workspace& workspace, size_t buffer, const Data& data, const Region& region, uint64_t draw);

/// True only if every element passes.
bool offload_check(Workspace& workspace, const CheckStep::Equals& check, const Region& region,
                   const Tolerance& tolerance);

}  // namespace clpipe::core
