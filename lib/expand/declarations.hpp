#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "device/device_info.hpp"
#include "expand/case.hpp"
#include "expr/formula.hpp"

namespace clpipe::core {

/// What the names of one case stand for. Each declaration is evaluated once, when it is first asked for.
/// One with a mistake is reported to `diagnostics`, and from then on asking for it throws Unresolved.
/// As a Context it has no variables, and memory holds its initial contents.
class Declarations final : public Scope, public Context {
 public:
  /// `device` may be null, and then a question about it throws Unresolved. All three must outlive this.
  Declarations(const Case& chosen, const DeviceInfo* device, Diagnostics& diagnostics);
  ~Declarations() override;

  std::optional<Symbol> find(std::string_view name, const Location& where) override;
  std::optional<Type> find_type(std::string_view name, const Location& where) override;
  Number device_fact(std::string_view name, const Location& where) override;
  std::vector<std::string> names() const override;
  void warn(const Location& where, std::string message, std::vector<std::string> notes) override;
  Number variable(size_t slot, const Location& where) override;
  const std::byte* read(BufferRef buffer, Range elements) override;

  Number evaluate(const Expression& expression);
};

}  // namespace clpipe::core
