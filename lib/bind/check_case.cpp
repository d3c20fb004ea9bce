#include "bind/check_case.hpp"

#include "bind/bind.hpp"
#include "bind/preflight.hpp"

namespace clpipe::core {

void check_case(const Case& chosen, Diagnostics& diagnostics) {
  Declarations declarations(chosen, nullptr, diagnostics);
  if (unmet_requirement(declarations)) return;
  timeout_of(declarations);
  bind_case(declarations, nullptr);
  preflight_memory(declarations);
}

}  // namespace clpipe::core
