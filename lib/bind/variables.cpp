#include "bind/variables.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace clpipe::core {
namespace {

/// Calls `visit` for each list of steps directly inside `step`.
template <class Visit>
void for_each_body(const StepSpec& step, Visit visit) {
  if (const auto* group = std::get_if<GroupSpec>(&step.action)) visit(group->steps);
  if (const auto* loop = std::get_if<LoopSpec>(&step.action)) visit(loop->steps);
  if (const auto* streams = std::get_if<StreamsSpec>(&step.action)) {
    for (const StreamsSpec::Stream& stream : streams->streams) visit(stream.steps);
  }
}

/// For trying an expression while the kinds of its variables may still change.
class SilentScope final : public StepScope {
 public:
  using StepScope::StepScope;
  void warn(const Location& /*where*/, std::string /*message*/, std::vector<std::string> /*notes*/) override {
  }
  void use_as_real(size_t /*origin*/) override {}
};

}  // namespace

Variables::Variables(Declarations& declarations) : declarations_(declarations) {
  const std::vector<StepSpec>& steps = declarations.chosen().pipeline->steps;
  declare(steps);
  while (origins_.size() < set_.size()) origins_.push_back(declarations.add_origin({}));
  // Kinds only rise, from boolean towards real, so this ends.
  for (bool changed = !set_.empty(); changed; names_.resize(set_.size())) {
    for (const size_t origin : origins_) declarations.origin(origin).formulas.clear();
    changed = widen(steps);
  }
}

void Variables::declare(const std::vector<StepSpec>& steps) {
  for (const StepSpec& step : steps) {
    for_each_body(step, [&](const std::vector<StepSpec>& body) { declare(body); });
    const auto* set = std::get_if<SetSpec>(&step.action);
    if (set == nullptr) continue;
    for (const Assignment& assignment : set->assignments) {
      const std::string& name = assignment.name.text;
      if (!declarations_.role_of(name).empty()) continue;
      if (set_.try_emplace(name, VariableSymbol{names_.size(), Kind::boolean}).second) names_.push_back(name);
    }
  }
}

Kind Variables::kind_of_value(const Expression& value, size_t origin) {
  // A mistake is reported when the step is bound.
  Kind kind = Kind::integer;
  SilentScope scope(*this, declarations_);
  Diagnostics().attempt([&] {
    const Formula formula(value, scope);
    kind = formula.kind();
    if (origin != Scope::no_origin) declarations_.origin(origin).formulas.push_back(formula);
  });
  return kind;
}

bool Variables::widen(const std::vector<StepSpec>& steps) {
  bool changed = false;
  for (const StepSpec& step : steps) {
    const auto* loop = std::get_if<LoopSpec>(&step.action);
    if (loop != nullptr) Diagnostics().attempt([&] { enter_loop(*loop); });
    for_each_body(step, [&](const std::vector<StepSpec>& body) { changed = widen(body) || changed; });
    if (loop != nullptr) leave_loop(*loop);
    const auto* set = std::get_if<SetSpec>(&step.action);
    if (set == nullptr) continue;
    for (const Assignment& assignment : set->assignments) {
      const auto found = set_.find(assignment.name.text);
      if (found == set_.end()) continue;
      const Kind kind = kind_of_value(assignment.value, origin_of(found->second));
      if (kind <= found->second.kind) continue;
      found->second.kind = kind;
      changed = true;
    }
  }
  return changed;
}

std::optional<VariableSymbol> Variables::find(std::string_view name) const {
  for (const auto& [declared, symbol] : loops_) {
    if (declared == name) return symbol;
  }
  const auto found = set_.find(name);
  return found == set_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> Variables::visible_names() const {
  std::vector<std::string> names;
  for (const auto& [name, symbol] : loops_) names.emplace_back(name);
  for (const auto& [name, symbol] : set_) names.push_back(name);
  return names;
}

VariableSymbol Variables::assignable(const Name& name) const {
  const std::string_view role = declarations_.role_of(name.text);
  if (role == "memory") {
    fail_input(name.where, fmt::format("'{}' is memory, which 'set' cannot assign", name.text),
               {"to set its elements, use 'fill'"});
  }
  if (!role.empty()) fail_input(name.where, fmt::format("'{}' is a {}, and cannot be set", name.text, role));
  return set_.at(name.text);
}

std::optional<VariableSymbol> Variables::enter_loop(const LoopSpec& loop) {
  if (!loop.variable) return std::nullopt;
  const Name& name = *loop.variable;
  VariableSymbol symbol{names_.size(), Kind::integer};
  if (const auto* values = std::get_if<std::vector<Expression>>(&loop.values)) {
    symbol.kind = Kind::boolean;
    for (const Expression& value : *values) symbol.kind = std::max(symbol.kind, kind_of_value(value));
  }
  const bool is_taken = find(name.text).has_value();
  names_.push_back(name.text);
  loops_.emplace_back(name.text, symbol);
  if (const std::string_view role = declarations_.role_of(name.text); !role.empty()) {
    fail_input(name.where,
               fmt::format("'{}' is already declared as {}{}; give the loop variable another name", name.text,
                           role == "memory" ? "" : "a ", role));
  }
  if (set_.contains(name.text)) {
    fail_input(name.where,
               fmt::format("'{}' is assigned by a 'set' step, but a loop variable cannot be set", name.text));
  }
  if (is_taken)
    fail_input(name.where, fmt::format("'{}' is already the variable of an outer loop", name.text));
  return symbol;
}

void Variables::leave_loop(const LoopSpec& loop) {
  if (loop.variable) loops_.pop_back();
}

std::optional<Symbol> StepScope::find(std::string_view name, const Location& where) {
  // Only a kernel's own constant can share a variable's name, and there it wins.
  const std::optional<VariableSymbol> variable = variables_.find(name);
  if (variable && declarations_.role_of(name).empty()) return *variable;
  return declarations_.find(name, where);
}

size_t StepScope::origin_of(std::string_view name) {
  const std::optional<VariableSymbol> variable = variables_.find(name);
  if (variable && declarations_.role_of(name).empty()) return variables_.origin_of(*variable);
  return declarations_.origin_of(name);
}

std::vector<std::string> StepScope::names() const {
  std::vector<std::string> all = declarations_.names();
  for (std::string& name : variables_.visible_names()) all.push_back(std::move(name));
  return all;
}

}  // namespace clpipe::core
