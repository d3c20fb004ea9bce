#include "expand/declarations.hpp"

#include <fmt/core.h>

#include <bit>
#include <ranges>
#include <set>
#include <string_view>
#include <variant>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "base/time_limit.hpp"
#include "expand/device_facts.hpp"

namespace clpipe::core {
namespace {

/// A path such as `data/a.npy` parses as an expression, and then fails for its first name.
Formula compile_param(const Expression& expression, Scope& scope) try {
  return {expression, scope};
} catch (Error& error) {
  const std::string& text = expression.spelling;
  if (error.diagnostic().message.starts_with("unknown name") &&
      text.find_first_of("./") != std::string::npos && text.find_first_of(" ([*+") == std::string::npos) {
    error.add_note(fmt::format("if it is text, declare it as {{text: {}}}", text));
  }
  throw;
}

/// The parts that are indexed by a literal, and that index.
std::map<const Expression*, uint64_t> literal_subscripts(const Expression& expression) {
  std::map<const Expression*, uint64_t> found;
  const std::vector<Expression>& parts = expression.operands;
  if (expression.form == Expression::Form::subscript && parts.size() == 2 &&
      parts[1].form == Expression::Form::literal)
    found[parts.data()] = parts[1].value.bits;
  for (const Expression& part : parts) found.merge(literal_subscripts(part));
  return found;
}

}  // namespace

Declarations::Declarations(const Case& chosen, const DeviceInfo* device, Diagnostics& diagnostics,
                           TimeLimit* limit)
    : case_(chosen),
      device_(device),
      diagnostics_(diagnostics),
      limit_(limit),
      resolver_(std::make_shared<Resolver>(diagnostics)) {
  const Pipeline& pipeline = *chosen.pipeline;
  for (const ValueDecl& param : pipeline.params) add_value(Role::param, param);
  add_substitutions(pipeline.substitutions);
  memory_.emplace(*this, *resolver_);

  static const Name seed_name{"seed"};
  seed_work_ = {&seed_name, [this] {
                  const auto* given = setting<Expression>("seed");
                  if (given == nullptr && !case_.pipeline->seed) return;
                  const Expression& expression = given != nullptr ? *given : *case_.pipeline->seed;
                  seed_ = evaluate(expression);
                  if (seed_.kind != Kind::real) return;
                  int64_t whole = 0;
                  if (!store_value(seed_, Scalar::i64, reinterpret_cast<std::byte*>(&whole))) {
                    fail_misfit(expression.where, seed_, Scalar::i64, "seed");
                  }
                  seed_ = Number::of_long(whole);
                }};
}

Declarations::Declarations(Declarations& outer, const KernelDecl& kernel)
    : case_(outer.case_),
      device_(outer.device_),
      diagnostics_(outer.diagnostics_),
      limit_(outer.limit_),
      outer_(&outer),
      resolver_(outer.resolver_) {
  add_substitutions(kernel.substitutions);
}

Declarations::~Declarations() = default;

template <class T>
const T* Declarations::setting(std::string_view name) const {
  const auto found = std::ranges::find(case_.settings, name, &Setting::name);
  return outer_ != nullptr || found == case_.settings.end() ? nullptr : std::get_if<T>(&found->value);
}

Declarations::Entry& Declarations::add(Role role, const Name& name, bool broken) {
  Entry& entry = entries_.emplace_back(Entry{role, {.name = &name}});
  if (broken) entry.lazy.state = Lazy::State::failed;
  (role == Role::type ? types_ : role == Role::define ? defines_ : values_)[name.text] = &entry;
  return entry;
}

void Declarations::add_value(Role role, const ValueDecl& decl) {
  Entry& entry = add(role, decl.name, decl.broken);
  entry.lazy.work = [this, &entry, &decl] { evaluate_value(entry, decl); };
}

void Declarations::add_substitutions(const Substitutions& substitutions) {
  for (const ValueDecl& constant : substitutions.constants) add_value(Role::constant, constant);
  for (const TypeDecl& decl : substitutions.types) {
    Entry& entry = add(Role::type, decl.name, decl.broken);
    entry.lazy.work = [this, &entry, &decl] { entry.value = evaluate_type(decl); };
  }
  for (const DefineDecl& decl : substitutions.defines) {
    Entry& entry = add(Role::define, decl.name, decl.broken);
    entry.parameters = decl.parameters;
    entry.lazy.work = [this, &entry, &decl] {
      const auto* given = setting<Template>(decl.name.text);
      const TextFormula formula(given != nullptr ? *given : decl.text, *this, TextFormula::Use::code);
      const std::string text = formula.evaluate(*this);
      if (const std::string lower = lower_case(text);
          lower != text && (lower == "true" || lower == "false")) {
        warn(formula.where(), fmt::format("'{}' is pasted as written; did you mean '{}'?", text, lower), {});
      }
      entry.value = TextSymbol{text};
    };
  }
}

void Declarations::evaluate_value(Entry& entry, const ValueDecl& decl) {
  const auto* expression = setting<Expression>(decl.name.text);
  const auto* text = setting<PathSpec>(decl.name.text);
  if (expression == nullptr && text == nullptr) {
    expression = std::get_if<Expression>(&decl.value);
    text = std::get_if<PathSpec>(&decl.value);
  }
  if (text != nullptr) {
    const TextFormula formula(text->text, *this);
    entry.value = TextSymbol{formula.evaluate(*this), formula.folder().value_or(text->folder)};
  } else if (expression->form == Expression::Form::literal && expression->text.empty()) {
    const bool is_hex = lower_case(expression->spelling).find("0x") != std::string::npos;
    const Number value = expression->value;
    entry.value =
        Substituted::Constant{value, {}, is_hex && value.kind == Kind::integer && value.bits >> 31 == 1};
  } else {
    const Formula formula =
        entry.role == Role::param ? compile_param(*expression, *this) : Formula(*expression, *this);
    entry.value = Substituted::Constant{formula.evaluate(*this), formula.spelled_type()};
    if (formula.kind() != Kind::real) entry.origin = add_origin({{formula}, true});
    if (outer_ == nullptr && (!formula.uses().empty() || has_values_from_memory()))
      note_buffers_behind(decl.name.text, *expression);
  }
}

void Declarations::note_buffers_behind(std::string_view name, const Expression& expression) {
  std::set<size_t> ids;
  const std::map<const Expression*, uint64_t> subscripts = literal_subscripts(expression);
  for_each_name(expression, [&](const Expression& used) {
    std::vector<size_t> named = memory_->ids_of(used.text);
    // `u[1]` is one member of a family.
    if (subscripts.contains(&used) && subscripts.at(&used) < named.size())
      named = {named[subscripts.at(&used)]};
    ids.insert(named.begin(), named.end());
    ids.insert(buffers_behind(used.text).begin(), buffers_behind(used.text).end());
  });
  if (!ids.empty()) buffers_behind_[name] = std::move(ids);
}

const std::set<size_t>& Declarations::buffers_behind(std::string_view name) const {
  static const std::set<size_t> none;
  const auto found = buffers_behind_.find(name);
  return found == buffers_behind_.end() ? none : found->second;
}

size_t Declarations::add_origin(Origin added) {
  if (outer_ != nullptr) return outer_->add_origin(std::move(added));
  origins_.push_back(std::move(added));
  return origins_.size();
}

size_t Declarations::origin_of(std::string_view name) {
  const auto found = values_.find(name);
  if (found != values_.end() && found->second->lazy.state == Lazy::State::done) return found->second->origin;
  return outer_ != nullptr ? outer_->origin_of(name) : no_origin;
}

void Declarations::use_as_real(size_t origin) {
  used_as_reals_.push_back(origin);
  if (used_as_reals_.size() > 1) return;
  for (; !used_as_reals_.empty(); used_as_reals_.pop_front()) {
    const Origin used = std::exchange(this->origin(used_as_reals_.front()), {});
    for (const Formula& formula : used.formulas) {
      const Formula watched = formula.used_as(Scalar::f64, *this);
      if (used.is_declaration) watched.evaluate(*this);
    }
  }
}

Type Declarations::evaluate_type(const TypeDecl& decl) {
  if (const auto* given = setting<Name>(decl.name.text)) return type_named(*given);
  if (const auto* alias = std::get_if<Name>(&decl.type)) return type_named(*alias);
  if (const auto* vector = std::get_if<TypeDecl::Vector>(&decl.type)) {
    const Type element = type_named(vector->element);
    if (!element.is_scalar()) {
      fail_input(vector->element.where,
                 fmt::format("a vector is made of scalars, not of {}", element.name()));
    }
    const uint64_t width = evaluate_count(Formula(vector->width, *this), *this, "a width");
    if (!Type::is_valid_width(width)) {
      fail_input(vector->width.where, fmt::format("a vector's width is 1, 2, 3, 4, 8 or 16, not {}", width));
    }
    return {element.scalar(), width};
  }
  std::vector<Field> fields;
  for (const TypeDecl::Member& member : std::get<std::vector<TypeDecl::Member>>(decl.type)) {
    Field& field = fields.emplace_back(Field{member.name.text, type_named(member.type)});
    if (!member.count) continue;
    field.count = evaluate_count(Formula(*member.count, *this), *this, "an array's length");
    if (field.count == 0) fail_input(member.count->where, "an array in a struct needs at least one element");
  }
  if (fields.empty()) fail_input(decl.name.where, "a struct needs at least one field");
  constexpr uint64_t largest_alignment = 4096;
  const uint64_t alignment =
      decl.alignment ? evaluate_count(Formula(*decl.alignment, *this), *this, "an alignment") : 1;
  if (!std::has_single_bit(alignment) || alignment > largest_alignment) {
    fail_input(decl.alignment->where,
               fmt::format("an alignment is a power of two up to {}, not {}", largest_alignment, alignment));
  }
  return Type::make_struct(decl.name.text, std::move(fields), decl.is_packed, alignment);
}

Declarations::Entry* Declarations::resolved(const Index& index, std::string_view name,
                                            const Location& where) {
  const auto found = index.find(name);
  if (found == index.end()) return nullptr;
  Entry& entry = *found->second;
  if (outer_ != nullptr && resolver_->is_current(entry.lazy) && !outer_->role_of(name).empty())
    return nullptr;
  resolver_->require(entry.lazy, where);
  return &entry;
}

std::optional<Symbol> Declarations::find(std::string_view name, const Location& where) {
  if (name.starts_with("device.")) {
    const std::optional<std::string> text = text_fact_of(device_, name);
    return text ? std::optional<Symbol>(TextSymbol{*text}) : std::nullopt;
  }
  if (const Entry* entry = resolved(values_, name, where)) {
    if (const auto* text = std::get_if<TextSymbol>(&entry->value)) return *text;
    return std::get<Substituted::Constant>(entry->value).value;
  }
  const auto define = defines_.find(name);
  const bool is_own_define = define != defines_.end() && resolver_->is_current(define->second->lazy);
  if (outer_ != nullptr &&
      (define == defines_.end() || is_own_define || outer_->role_of(name) != "constant")) {
    if (std::optional<Symbol> symbol = outer_->find(name, where)) return symbol;
  } else if (outer_ == nullptr) {
    if (std::optional<Symbol> memory = memory_->find(name, where)) return memory;
    if (name == "seed") {
      resolver_->require(seed_work_, where);
      return seed_;
    }
  }
  if (define != defines_.end()) {
    fail_input(where, fmt::format("'{}' is a define, which is text that only kernels see", name),
               {"to use it in expressions too, declare it under 'constants'"});
  }
  if (const std::optional<bool> has = has_extension(device_, name, where, diagnostics_))
    return Number::of_bool(*has);
  if (case_.pipeline->lost_declarations) throw Unresolved();
  return std::nullopt;
}

std::optional<Type> Declarations::find_type(std::string_view name, const Location& where) {
  if (const Entry* entry = resolved(types_, name, where)) return std::get<Type>(entry->value);
  return outer_ != nullptr ? outer_->find_type(name, where) : Type::builtin(name);
}

Type Declarations::type_named(const Name& name) {
  if (std::optional<Type> type = find_type(name.text, name.where)) return *type;
  if (case_.pipeline->lost_declarations) throw Unresolved();
  std::vector<std::string> known = Type::builtin_names();
  for (const Declarations* scope = may_suggest() ? this : nullptr; scope != nullptr; scope = scope->outer_) {
    const auto declared = std::views::keys(scope->types_) | std::views::reverse;
    known.insert(known.begin(), scope->types_.size(), "");
    std::ranges::copy(declared, known.begin());
  }
  const std::string_view role = role_of(name.text);
  if (!role.empty()) {
    fail_input(name.where, fmt::format("'{}' is declared as a {}, not as a type", name.text, role),
               {"a name for a type goes under 'types'"});
  }
  if (name.text == "size_t" || name.text == "bool") {
    fail_input(name.where,
               fmt::format("unknown type '{}'; did you mean '{}'?", name.text,
                           name.text == "bool" ? "uchar" : "ulong"),
               {fmt::format("the size of {} depends on the device, so the host cannot share it with a kernel",
                            name.text)});
  }
  fail_input(name.where, fmt::format("unknown type '{}'{}", name.text, suggestion(name.text, known)));
}

std::vector<Type> Declarations::struct_types() {
  std::vector<Type> structs;
  for (Declarations* scope = this; scope != nullptr; scope = scope->outer_) {
    for (const auto& [name, entry] : scope->types_) {
      if (const Type type = *find_type(name, {}); type.is_struct()) structs.push_back(type);
    }
  }
  return structs;
}

Number Declarations::device_fact(std::string_view name, const Location& where) {
  return fact_of(device_, name, where);
}

std::vector<std::string> Declarations::names() const {
  if (!may_suggest()) return {};
  std::vector<std::string> all = outer_ != nullptr ? outer_->names() : memory_->names();
  for (const Entry& entry : entries_) {
    if (entry.role != Role::define) all.push_back(entry.lazy.name->text);
  }
  return all;
}

std::string_view Declarations::role_of(std::string_view name) const {
  if (const auto found = values_.find(name); found != values_.end()) {
    return found->second->role == Role::param ? "param" : "constant";
  }
  if (types_.contains(name)) return "type";
  if (outer_ == nullptr && memory_->declares(name)) return "memory";
  if (defines_.contains(name)) return "define";
  return outer_ != nullptr ? outer_->role_of(name) : "";
}

void Declarations::warn(const Location& where, std::string message, std::vector<std::string> notes) {
  diagnostics_.warn(where, std::move(message), std::move(notes));
}

Number Declarations::variable(size_t /*slot*/, const Location& where) {
  fail_input(where, "a declaration cannot use a variable");
}

const std::byte* Declarations::read(BufferRef buffer, Range /*elements*/) {
  return memory().contents(buffer.id);
}

void Declarations::check_time_limit() {
  if (limit_ != nullptr) limit_->check();
}

PythonCaller* Declarations::python() {
  if (outer_ != nullptr) return outer_->python();
  if (python_ == nullptr && device_ != nullptr) {
    fail_input({}, "the cases of a sweep cannot depend on what Python returns",
               {"declare this memory's 'type' and 'shape', and keep its values out of 'sweep'"});
  }
  return python_;
}

Number Declarations::evaluate(const Expression& expression) {
  return Formula(expression, *this).evaluate(*this);
}

uint64_t Declarations::seed() {
  if (outer_ != nullptr) return outer_->seed();
  resolver_->require(seed_work_, {});
  return seed_.bits;
}

void Declarations::resolve_all() {
  for (Entry& entry : entries_) diagnostics_.attempt([&] { resolver_->require(entry.lazy, {}); });
  if (outer_ != nullptr) return;
  diagnostics_.attempt([&] { seed(); });
  memory_->resolve_all();
}

std::vector<Substituted> Declarations::substitutions() {
  std::vector<Substituted> all;
  if (outer_ != nullptr) {
    all = outer_->substitutions();
    std::erase_if(all, [&](const Substituted& each) { return overrides(each.name->text); });
  }
  for (Entry& entry : entries_) {
    if (entry.role == Role::param) continue;
    resolver_->require(entry.lazy, {});
    Substituted& added =
        all.emplace_back(Substituted{.name = entry.lazy.name, .parameters = entry.parameters});
    std::visit(Overloaded{[&](const TextSymbol& text) { added.value = text.text; },
                          [&](const auto& value) { added.value = value; }},
               entry.value);
  }
  return all;
}

}  // namespace clpipe::core
