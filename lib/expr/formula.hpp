#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expression.hpp"
#include "expr/scope.hpp"

namespace clpipe::core {

// Expressions, typed and compiled. All of these are cheap to copy, and keep no reference to the Expression
// or Scope that they came from. Compiling throws for a mistake of names or types. A mistake of values, such
// as a division by zero, is thrown only if evaluation gets to it, even where the operands are constant.

/// What a formula may read when it is evaluated.
struct Uses {
  std::vector<BufferRef> buffers;
  std::vector<size_t> variables;

  bool empty() const { return buffers.empty() && variables.empty(); }
  /// Keeps each once.
  void add(const Uses& other);
};

/// The typed tree of one expression.
struct TypedTree;

/// The outcome of an `assert` or an `until`.
struct Verdict {
  bool holds = false;
  /// A NaN was compared or tested, so `holds` is false.
  bool met_nan = false;
  /// False if all that it tested was reductions over nothing.
  bool looked = true;
  /// If it does not hold: its operands' values, and for `all` the first index that fails. A line each.
  std::vector<std::string> explanation;
};

/// One value.
class Formula {
 public:
  Formula(const Expression& expression, Scope& scope);

  Kind kind() const;
  const Location& where() const;
  const Uses& uses() const;
  /// Its value, if compiling found it.
  std::optional<Number> constant() const;
  /// The type of the outermost operation, if that is a cast or a float literal.
  std::optional<Scalar> spelled_type() const;
  /// The type whose digits show a real value best: that of an element or a cast, and otherwise double.
  Scalar precision() const;

  /// Where it compares integers from memory with themselves, if it does.
  const std::optional<Location>& self_comparison() const;
  /// Whether it applies `unwritten` to memory.
  bool tests_for_poison() const;

  /// Allocates nothing unless it has a reduction.
  Number evaluate(Context& context) const;
  /// The same, with a warning if it compares a NaN.
  Number evaluate_warning_of_nan(Context& context) const;
  /// With `explain` off, `explanation` is filled only when a NaN was met.
  Verdict judge(Context& context, bool explain) const;

  /// Returns the formula for a value that will be stored as `target`. If that is a real type, an integer
  /// division that the value comes from warns when it drops a remainder.
  Formula used_as(Scalar target, Scope& scope) const;

 private:
  std::shared_ptr<const TypedTree> tree_;
};

/// The buffer whose elements an ElementFormula gives.
struct ElementSpace {
  /// Keys the random functions, with `seed`.
  std::string name;
  Shape shape;
  /// The width of the vectors that are being set.
  size_t lanes = 1;
  /// What the values will be stored as; see Formula::used_as.
  Scalar target = Scalar::f32;
  uint64_t seed = 0;
};

/// A value for each element and lane.
class ElementFormula {
 public:
  ElementFormula(const Expression& expression, Scope& scope, const ElementSpace& space);

  Kind kind() const;
  const Location& where() const;
  const Uses& uses() const;
  /// Whether every element gets the same values. They may still differ from lane to lane.
  bool is_uniform() const;
  const TypedTree& tree() const { return *tree_; }

 private:
  std::shared_ptr<const TypedTree> tree_;
};

/// One evaluation of an ElementFormula. Parts that do not depend on the element are evaluated once, when
/// they are first needed.
class ElementEvaluator {
 public:
  static constexpr size_t block_size = 1024;

  /// `span` covers every element that will be asked for. `draw` is which `fill` of the buffer this is.
  ElementEvaluator(const ElementFormula& formula, Context& context, Range span, uint64_t draw);
  ~ElementEvaluator();

  /// Gives the bits of Numbers of the formula's kind for up to `block_size` elements. `slot` is the scalar's
  /// place in its element, which counts the random functions; it differs from `lane` only in a struct.
  /// Several threads may call this at once.
  void evaluate(Run elements, size_t lane, size_t slot, uint64_t* out) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Elements on the host. `data` is the address of element 0.
struct HostView {
  const std::byte* data = nullptr;
  /// Set where the elements are a copy, as for `sorted`.
  std::shared_ptr<const void> owner;
};

/// Where `expression` is memory, with or without subscripts and `initial`: the part of it that names a
/// buffer, a member of a family or a computed array such as `sorted(a)`. Otherwise null.
const Expression* root_buffer(const Expression& expression, Scope& scope);
/// Whether it is a call such as `sum(a)`, `max(a)` or `len(a)`, which makes one number of a whole buffer.
bool reduces_to_number(const Expression& expression);
/// Its text, if it is a quoted text, a text param or a text of the device.
std::optional<std::string> text_of(const Expression& expression, Scope& scope);

/// A buffer, `initial(...)` of one, a computed array, or a slice or an element of any of these.
class RegionFormula {
 public:
  RegionFormula(const Expression& expression, Scope& scope);

  const BufferSymbol& buffer() const;
  bool is_initial() const;
  bool is_computed() const;
  const Location& where() const;
  /// What its bounds read, and what a computed array is made from. A plain buffer itself is not among them.
  const Uses& uses() const;
  /// The region, if compiling found it.
  const std::optional<Region>& constant() const;

  /// A bound that is out of range is an error.
  Region evaluate(Context& context) const;
  /// The buffer, with at least `region` up to date.
  HostView read(Context& context, const Region& region) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// A Template.
class TextFormula {
 public:
  /// Only `print` takes regions. In `code`, a real is written so that a compiler reads it as one.
  enum class Use : uint8_t { plain, print, code };

  TextFormula(const Template& text, Scope& scope, Use use = Use::plain);

  const Location& where() const;
  const Uses& uses() const;
  /// The folder of the text param that the text starts with, if it does.
  const std::optional<std::filesystem::path>& folder() const;

  std::string evaluate(Context& context) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// The values of Python's `range`.
struct IntegerRange {
  int64_t start = 0;
  int64_t step = 1;
  uint64_t count = 0;

  int64_t operator[](uint64_t k) const {
    return static_cast<int64_t>(static_cast<uint64_t>(start) + k * static_cast<uint64_t>(step));
  }
};

/// `range(...)`, or a count, which may not be negative.
class RangeFormula {
 public:
  RangeFormula(const Expression& expression, Scope& scope);

  const Uses& uses() const { return uses_; }
  IntegerRange evaluate(Context& context) const;

 private:
  std::vector<Formula> arguments_;
  bool is_count_ = false;
  Uses uses_;
};

/// A formula's value, which must be a whole number and not negative. `what` is such as `a size`.
uint64_t evaluate_count(const Formula& formula, Context& context, std::string_view what);

}  // namespace clpipe::core
