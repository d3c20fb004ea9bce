#pragma once

#include <cstddef>
#include <string_view>

namespace clpipe::core {

/// A Scope may be this too, so that a division which drops a remainder warns although its result reaches a
/// real only through a name.
class IntegerOrigins {
 public:
  static constexpr size_t none = 0;

  virtual ~IntegerOrigins() = default;

  /// Stands for the formulas behind a name that Scope::find has just given as a number or a variable.
  virtual size_t origin_of(std::string_view name) = 0;
  virtual void use_as_real(size_t origin) = 0;
};

}  // namespace clpipe::core
