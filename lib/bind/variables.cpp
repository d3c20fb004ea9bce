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

Kind Variables::kind_at(const Site& site, size_t origin, size_t entered) {
  if (entered == site.loops.size()) return kind_of_value(site.assignment->value, origin);
  const LoopSpec& loop = *site.loops[entered];
  std::vector<Number> values;
  SilentScope scope(*this, declarations_);
  if (loop.picks_members) Diagnostics().attempt([&] { values = known_passes(loop, scope).values; });
  const size_t names_before = names_.size();
  Diagnostics().attempt([&] { enter_loop(loop); });
  Kind kind = values.empty() ? kind_at(site, origin, entered + 1) : Kind::boolean;
  for (const Number value : values) {
    pin(value, values.size());
    kind = std::max(kind, kind_at(site, origin, entered + 1));
  }
  leave_loop(loop);
  names_.resize(names_before);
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
  if (const auto loop = std::ranges::find(loops_, name, &Loop::name); loop != loops_.end())
    return loop->variable;
  const auto found = set_.find(name);
  return found == set_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> Variables::visible_names() const {
  std::vector<std::string> names;
  for (const Loop& loop : loops_) names.emplace_back(loop.name);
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
  loops_.push_back({name.text, symbol});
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

Variables::Passes Variables::known_passes(const LoopSpec& loop, Scope& scope) {
  constexpr uint64_t most_passes = 10'000;
  const Name& name = *loop.variable;
  const auto require_known = [&](const Uses& uses, const Location& where) {
    if (uses.empty()) return;
    fail_input(where,
               fmt::format("'{}' picks members of a family, so its values must be known before the steps run",
                           name.text),
               {"loop over every member, and leave passes out with 'when'"});
  };
  const auto require_room = [&](uint64_t passes) {
    uint64_t room = most_passes;
    for (const Loop& outer : loops_) room /= outer.passes;
    if (passes <= room) return;
    fail_input(name.where,
               fmt::format("loops whose variables pick members have at most {} passes in all", most_passes),
               {"to take turns among buffers of one shape, use 'swap'"});
  };

  Passes passes;
  if (const auto* list = std::get_if<std::vector<Expression>>(&loop.values)) {
    require_room(list->size());
    for (const Expression& value : *list) {
      const Formula formula(value, scope);
      require_known(formula.uses(), value.where);
      passes.values.push_back(formula.evaluate(declarations_));
    }
    return passes;
  }
  const RangeFormula formula(std::get<Expression>(loop.values), scope);
  require_known(formula.uses(), std::get<Expression>(loop.values).where);
  const IntegerRange range = formula.evaluate(declarations_);
  require_room(range.count);
  for (uint64_t k = 0; k < range.count; ++k) passes.values.push_back(Number::of_long(range[k]));
  passes.next = Number::of_long(range[range.count]);
  return passes;
}

void Variables::pin(Number value, size_t passes) {
  Loop& loop = loops_.back();
  const Kind kind = loop.variable.kind;
  loop.pinned = kind == Kind::real ? Number::of_real(value.as_real()) : Number{kind, value.bits};
  loop.passes = std::max<size_t>(passes, 1);
}

std::optional<Number> Variables::pinned(std::string_view name) const {
  const auto loop = std::ranges::find(loops_, name, &Loop::name);
  return loop != loops_.end() ? loop->pinned : std::nullopt;
}

bool Variables::has_pinned() const {
  return std::ranges::any_of(loops_, [](const Loop& loop) { return loop.pinned.has_value(); });
}

std::optional<Symbol> StepScope::find(std::string_view name, const Location& where) {
  // Only a kernel's own constant can share a variable's name, and there it wins.
  const std::optional<VariableSymbol> variable = variables_.find(name);
  if (!variable || !declarations_.role_of(name).empty()) return declarations_.find(name, where);
  if (const std::optional<Number> value = variables_.pinned(name)) return *value;
  return *variable;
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
