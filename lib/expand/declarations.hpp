#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/diagnostic.hpp"
#include "device/device_info.hpp"
#include "expand/case.hpp"
#include "expand/memory_table.hpp"
#include "expand/resolver.hpp"
#include "expr/formula.hpp"

namespace clpipe::core {

class TimeLimit;

/// A constant, define or type, as kernels get it.
struct Substituted {
  struct Constant {
    Number value;
    /// The type of an outermost cast or float literal.
    std::optional<Scalar> spelled;
    /// It is a bare hex literal that C would make an `unsigned`, and clpipe makes a `long`.
    bool is_unsigned_in_c;
  };

  const Name* name = nullptr;
  std::variant<Constant, std::string, Type> value;
  /// As in DefineDecl.
  std::string_view parameters;
};

/// What the names of one case stand for. Each declaration is evaluated once, when it is first asked for.
/// One with a mistake is reported to `diagnostics`, and from then on asking for it throws Unresolved.
/// As a Context it has no variables, and memory holds its initial contents.
class Declarations final : public Scope, public Context {
 public:
  /// The formulas that give an integer name its value, until it is first used as a real.
  struct Origin {
    std::vector<Formula> formulas;
    /// They can be evaluated here, which a step's cannot.
    bool is_declaration = false;
  };

  /// `device` may be null, and then a question about it throws Unresolved. The arguments must outlive this.
  Declarations(const Case& chosen, const DeviceInfo* device, Diagnostics& diagnostics,
               TimeLimit* limit = nullptr);
  /// A kernel's own substitutions, in front of `outer`. In one of them, its own name means the outer one.
  Declarations(Declarations& outer, const KernelDecl& kernel);
  Declarations(const Declarations&) = delete;
  ~Declarations() override;

  std::optional<Symbol> find(std::string_view name, const Location& where) override;
  std::optional<Type> find_type(std::string_view name, const Location& where) override;
  Number device_fact(std::string_view name, const Location& where) override;
  std::vector<std::string> names() const override;
  void warn(const Location& where, std::string message, std::vector<std::string> notes) override;
  Number variable(size_t slot, const Location& where) override;
  const std::byte* read(BufferRef buffer, Range elements) override;
  void check_time_limit() override;
  PythonCaller* python() override;
  /// Lets references run. Only the declarations of a case that is running get a caller.
  void use_python(PythonCaller& caller) { python_ = &caller; }
  size_t origin_of(std::string_view name) override;
  void use_as_real(size_t origin) override;

  size_t add_origin(Origin added);
  Origin& origin(size_t id) { return outer_ != nullptr ? outer_->origin(id) : origins_[id - 1]; }
  Number evaluate(const Expression& expression);
  /// An unknown one is an error.
  Type type_named(const Name& name);
  /// The declared structs, a kernel's own first.
  std::vector<Type> struct_types();
  uint64_t seed();
  /// Evaluates every declaration, so that each mistake is reported.
  void resolve_all();
  /// `param`, `constant`, `memory`, `define` or `type`; empty if the name is not declared. Evaluates nothing.
  std::string_view role_of(std::string_view name) const;
  /// The ids of the buffers that a top-level param or constant has read, itself or through other names.
  const std::set<size_t>& buffers_behind(std::string_view name) const;
  bool has_values_from_memory() const { return !buffers_behind_.empty(); }
  /// Whether to look for what a wrong name may have been meant to be. That takes a look at every name, so
  /// only the first mistakes get it.
  bool may_suggest() const { return outer_ != nullptr ? outer_->may_suggest() : ++suggestions_ <= 200; }
  /// Whether a kernel's scope declares the name itself.
  bool overrides(std::string_view name) const {
    return values_.contains(name) || defines_.contains(name) || types_.contains(name);
  }
  /// This scope's, and the outer ones that it does not override.
  std::vector<Substituted> substitutions();

  const Case& chosen() const { return case_; }
  const DeviceInfo* device() const { return device_; }
  Diagnostics& diagnostics() { return diagnostics_; }
  MemoryTable& memory() { return outer_ != nullptr ? outer_->memory() : *memory_; }

 private:
  enum class Role : uint8_t { param, constant, define, type };
  struct Entry {
    Role role = Role::param;
    Lazy lazy;
    std::variant<Substituted::Constant, TextSymbol, Type> value;
    size_t origin = no_origin;
    std::string_view parameters;
  };
  using Index = std::map<std::string_view, Entry*, std::less<>>;

  Entry& add(Role role, const Name& name, bool broken);
  void add_value(Role role, const ValueDecl& decl);
  void add_substitutions(const Substitutions& substitutions);
  void evaluate_value(Entry& entry, const ValueDecl& decl);
  void note_buffers_behind(std::string_view name, const Expression& expression);
  Type evaluate_type(const TypeDecl& decl);
  template <class T>
  const T* setting(std::string_view name) const;
  Entry* resolved(const Index& index, std::string_view name, const Location& where);

  const Case& case_;
  const DeviceInfo* device_;
  Diagnostics& diagnostics_;
  TimeLimit* limit_;
  PythonCaller* python_ = nullptr;
  Declarations* outer_ = nullptr;
  std::shared_ptr<Resolver> resolver_;
  std::deque<Entry> entries_;
  Index values_;
  Index defines_;
  Index types_;
  std::optional<MemoryTable> memory_;
  std::vector<Origin> origins_;
  /// Origins that wait to be used as reals, so that a long chain of names needs no recursion.
  std::list<size_t> used_as_reals_;
  std::map<std::string_view, std::set<size_t>> buffers_behind_;
  mutable size_t suggestions_ = 0;
  Lazy seed_work_;
  Number seed_;
};

}  // namespace clpipe::core
