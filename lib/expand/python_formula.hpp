#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "expand/array_formula.hpp"
#include "pipeline/model.hpp"

namespace clpipe::core {

/// A `{python: ...}`, compiled. The spec must outlive it.
class PythonFormula {
 public:
  /// `target` names the buffer or the field that gets the values, and `seed` is the case's.
  PythonFormula(const DataSpec::Python& spec, Scope& scope, std::string target, uint64_t seed);

  const Uses& uses() const { return uses_; }
  /// Calls the function, and opens its result with the type and the shape of `request`. Where no reference
  /// may run, it throws Unresolved.
  std::unique_ptr<DataFile> open(Context& context, FileRequest request) const;

 private:
  using Argument = std::variant<TextFormula, ArrayFormula, std::vector<ArrayFormula>>;

  Argument compile(const Expression& expression, Scope& scope);
  Argument compile(const Template& text, Scope& scope);
  Argument compile(const std::vector<Expression>& items, Scope& scope);

  const DataSpec::Python& spec_;
  TextFormula function_;
  std::vector<Argument> arguments_;
  std::string target_;
  uint64_t seed_;
  Uses uses_;
};

}  // namespace clpipe::core
