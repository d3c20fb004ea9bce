#pragma once

#include <optional>

#include "expr/formula.hpp"
#include "formats/host_array.hpp"

namespace clpipe::core {

/// An expression that is given to NumPy: a region if it names one, and otherwise one value.
class ArrayFormula {
 public:
  ArrayFormula(const Expression& expression, Scope& scope);

  /// A region's own buffer is among them.
  const Uses& uses() const { return uses_; }
  /// Empty for a value.
  const std::optional<RegionFormula>& region() const { return region_; }
  /// The result may point into the context's memory.
  HostArray evaluate(Context& context) const;

 private:
  std::optional<RegionFormula> region_;
  std::optional<Formula> value_;
  Uses uses_;
};

}  // namespace clpipe::core
