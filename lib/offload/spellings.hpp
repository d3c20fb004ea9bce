#pragma once

#include <string>

#include "expr/typed_tree.hpp"

namespace clpipe::core {

// Single operations as OpenCL C, on top of the preludes. Operands are names of `ulong` or `double` values,
// and an error sets `s->bad`.

/// Empty if a device might not give the host's bits.
std::string spell_operation(Op op, Kind kind, const std::string& a, const std::string& b);
std::string spell_cast(Kind from, Scalar to, const std::string& a);
std::string spell_as_bits(Kind from, Scalar to, const std::string& a);
/// A value as it would be stored, and widened again. A misfit is an error, and so is a NaN, whose bits only
/// the host can give.
std::string spell_fitted(Kind from, Scalar to, const std::string& a);

/// `address` is a pointer to `__global uchar`.
std::string spell_load(Scalar scalar, const std::string& address);
/// A statement. `a` is fitted already.
std::string spell_store(Scalar scalar, const std::string& address, const std::string& a);
/// Statements that are an error unless `actual` surely passes for `expected`, within `most_abs`, `most_rel`
/// and `most_ulp`.
std::string spell_comparison(Scalar scalar);

}  // namespace clpipe::core
