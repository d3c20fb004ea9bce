#pragma once

#include "clpipe/pipeline.hpp"
#include "result/result.hpp"

namespace clpipe::detail {

/// A case's result in the public form, without its output.
Result publish(const core::CaseResult& found);

}  // namespace clpipe::detail
