#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "expand/declarations.hpp"

namespace clpipe::core {

/// Whether a step will run. One that never does has its names looked up and nothing more.
enum class Reach : uint8_t { surely, maybe, never };

/// The `set` variables of a case, and the loop variables around the step that is being bound.
class Variables {
 public:
  /// Finds every `set` variable and works out its kind.
  explicit Variables(Declarations& declarations);

  std::optional<VariableSymbol> find(std::string_view name) const;
  /// See Scope::origin_of. A loop variable has none.
  size_t origin_of(const VariableSymbol& variable) const {
    return variable.slot < origins_.size() ? origins_[variable.slot] : Scope::no_origin;
  }
  /// By slot.
  const std::vector<std::string>& all_names() const { return names_; }
  std::vector<std::string> visible_names() const;

  /// The variable that `set` assigns. One that cannot be set is an error.
  VariableSymbol assignable(const Name& name) const;
  /// Declares the loop's variable, if it has one, until the matching `leave_loop`.
  std::optional<VariableSymbol> enter_loop(const LoopSpec& loop);
  void leave_loop(const LoopSpec& loop);

  /// The values of a loop that picks members, which must be known before the steps run. For a range, the
  /// value after the last follows them.
  struct Passes {
    std::vector<Number> values;
    std::optional<Number> next;
  };
  Passes known_passes(const LoopSpec& loop, Scope& scope);
  /// Makes the innermost loop's variable a constant, for one of its `passes`.
  void pin(Number value, size_t passes);
  std::optional<Number> pinned(std::string_view name) const;
  bool has_pinned() const;

  /// Of the step that is being bound.
  Reach reach = Reach::surely;

 private:
  /// One assignment of a `set` step, and the loops around it.
  struct Site {
    const Assignment* assignment = nullptr;
    std::vector<const LoopSpec*> loops;
  };

  void declare(const std::vector<StepSpec>& steps, std::vector<const LoopSpec*>& loops,
               std::vector<Site>& sites);
  void infer_kinds(const std::vector<Site>& sites);
  /// The first `entered` of the site's loops have been entered.
  Kind kind_at(const Site& site, size_t origin, size_t entered = 0);
  /// Keeps the formula under `origin`, if there is one.
  Kind kind_of_value(const Expression& value, size_t origin = Scope::no_origin);

  Declarations& declarations_;
  std::vector<std::string> names_;
  std::vector<size_t> origins_;
  std::map<std::string, VariableSymbol, std::less<>> set_;
  struct Loop {
    std::string_view name;
    VariableSymbol variable;
    std::optional<Number> pinned;
    size_t passes = 1;
  };
  std::vector<Loop> loops_;
};

/// Variables, in front of declarations.
class StepScope : public Scope {
 public:
  StepScope(const Variables& variables, Declarations& declarations)
      : variables_(variables), declarations_(declarations) {}

  std::optional<Symbol> find(std::string_view name, const Location& where) override;
  std::optional<Type> find_type(std::string_view name, const Location& where) override {
    return declarations_.find_type(name, where);
  }
  Number device_fact(std::string_view name, const Location& where) override {
    return declarations_.device_fact(name, where);
  }
  std::vector<std::string> names() const override;
  void warn(const Location& where, std::string message, std::vector<std::string> notes) override {
    declarations_.warn(where, std::move(message), std::move(notes));
  }
  bool is_unreachable() const override { return variables_.reach == Reach::never; }
  size_t origin_of(std::string_view name) override;
  void use_as_real(size_t origin) override { declarations_.use_as_real(origin); }

 private:
  const Variables& variables_;
  Declarations& declarations_;
};

}  // namespace clpipe::core
