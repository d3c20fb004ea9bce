#include "expand/sweep_scope.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace clpipe::core {

SweepScope::SweepScope(Case base, const std::vector<std::pair<std::string, Settable>>& axes,
                       const DeviceInfo* device, Diagnostics& warnings, TimeLimit* limit)
    : base_(std::move(base)),
      unknown_(SourceText::standalone("", "1 / 0")),
      device_(device),
      warnings_(warnings),
      limit_(limit) {
  const Expression unknown = parse_expression(unknown_);
  const Template text{{{"", unknown}}, unknown_.where};
  for (const auto& [name, kind] : axes) {
    Setting setting{name, unknown};
    if (kind == Settable::text_param) setting.value = PathSpec{text, {}};
    if (kind == Settable::define) setting.value = text;
    if (kind == Settable::type) setting.value = Name{unknown_.text, unknown_.where};
    base_.settings.push_back(std::move(setting));
  }
}

bool SweepScope::evaluate_in(const Case& chosen, FunctionRef<void(Declarations&)> action) const {
  if (limit_ != nullptr) limit_->restart();
  Diagnostics found;
  const bool finished = found.attempt([&] {
    Declarations declarations(chosen, device_, found, limit_);
    action(declarations);
  });
  const std::vector<Diagnostic> all = found.sorted();
  if (std::ranges::any_of(all,
                          [&](const Diagnostic& each) { return each.where.file == unknown_.where.file; }))
    return false;
  for (const Diagnostic& each : all) {
    if (each.severity == Severity::error) throw Error(Fault::input, each);
    warnings_.add(each);
  }
  if (!finished) throw Unresolved();
  return true;
}

}  // namespace clpipe::core
