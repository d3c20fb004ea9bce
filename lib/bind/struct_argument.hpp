#pragma once

#include "bind/arguments.hpp"

#include <cstddef>
#include <vector>

namespace clpipe::core {

/// Compiles an argument that is written as `{fields: ...}`. Its type is the pipeline's struct with the name
/// of the parameter's, or else one that has just these fields. `parameter` is null where there is no device.
Argument::Struct bind_struct(const DataSpec& spec, const ArgumentRequest& request,
                             const Parameter* parameter);

/// The struct's bytes.
std::vector<std::byte> evaluate_struct(const Argument::Struct& value, Context& context);

}  // namespace clpipe::core
