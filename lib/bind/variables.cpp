#include "bind/variables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>
#include <variant>

namespace clpipe::core {
namespace {

/// For trying an expression while the kinds of its variables may still change.
class SilentScope final : public StepScope {
 public:
  using StepScope::StepScope;
  void warn(const Location& /*where*/, std::string /*message*/, std::vector<std::string> /*notes*/) override {
  }
  void use_as_real(size_t /*origin*/) override {}
  std::vector<std::string> names() const override { return {}; }
};

}  // namespace

Variables::Variables(Declarations& declarations) : declarations_(declarations) {
  std::vector<const LoopSpec*> loops;
  std::vector<Site> sites;
  declare(declarations.chosen().pipeline->steps, loops, sites);
  while (origins_.size() < set_.size()) origins_.push_back(declarations.add_origin({}));
  infer_kinds(sites);
  for (const Site& site : sites) kind_at(site, origin_of(set_.at(site.assignment->name.text)));
}

void Variables::declare(const std::vector<StepSpec>& steps, std::vector<const LoopSpec*>& loops,
                        std::vector<Site>& sites) {
  for (const StepSpec& step : steps) {
    const auto* loop = std::get_if<LoopSpec>(&step.action);
    if (loop != nullptr) loops.push_back(loop);
    for_each_body(step, [&](const std::vector<StepSpec>& body) { declare(body, loops, sites); });
    if (loop != nullptr) loops.pop_back();
    const auto* set = std::get_if<SetSpec>(&step.action);
    if (set == nullptr) continue;
    for (const Assignment& assignment : set->assignments) {
      const std::string& name = assignment.name.text;
      if (!declarations_.role_of(name).empty()) continue;
      if (set_.try_emplace(name, VariableSymbol{names_.size(), Kind::boolean}).second) names_.push_back(name);
      sites.push_back({&assignment, loops});
    }
  }
}

/// An assignment is looked at again when the kind of a variable that it reads has risen. Kinds only rise,
/// from boolean towards real, so this ends.
void Variables::infer_kinds(const std::vector<Site>& sites) {
  std::map<std::string_view, std::vector<size_t>> readers;
  // Short formulas come first, so that one which reads many variables sees them settled.
  std::set<std::pair<size_t, size_t>> pending;
  const auto enqueue = [&](size_t site) {
    pending.emplace(sites[site].assignment->value.where.length, site);
  };
  for (size_t k = 0; k < sites.size(); ++k) {
    const auto note_read = [&](const Expression& name) { readers[name.text].push_back(k); };
    for_each_name(sites[k].assignment->value, note_read);
    for (const LoopSpec* loop : sites[k].loops) {
      const auto* values = std::get_if<std::vector<Expression>>(&loop->values);
      if (values == nullptr) continue;
      for (const Expression& value : *values) for_each_name(value, note_read);
    }
    enqueue(k);
  }
  while (!pending.empty()) {
    const Site& site = sites[pending.extract(pending.begin()).value().second];
    const std::string& name = site.assignment->name.text;
    const Kind kind = kind_at(site, Scope::no_origin);
    if (kind <= set_.at(name).kind) continue;
    set_.at(name).kind = kind;
    std::ranges::for_each(readers[name], enqueue);
  }
}

Kind Variables::kind_at(const Site& site, size_t origin) {
  for (const LoopSpec* loop : site.loops) Diagnostics().attempt([&] { enter_loop(*loop); });
  const Kind kind = kind_of_value(site.assignment->value, origin);
  loops_.clear();
  names_.resize(set_.size());
  return kind;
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
  if (!declarations_.may_suggest()) return {};
  std::vector<std::string> all = declarations_.names();
  for (std::string& name : variables_.visible_names()) all.push_back(std::move(name));
  return all;
}

}  // namespace clpipe::core
