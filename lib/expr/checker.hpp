#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "expr/builder.hpp"

namespace clpipe::core {

/// Looks up the names of an Expression, checks its types, and builds its TypedTree.
/// The functions that recurse keep few locals and make no messages, so that deep nesting fits the stack.
class Checker {
 public:
  /// `tree.space` is already set if this is an element formula.
  Checker(TypedTree& tree, Scope& scope) : tree_(tree), scope_(scope), build_(tree, scope) {}

  /// Sets the tree's root.
  void compile(const Expression& expression);
  Slicing region(const Expression& expression);

 private:
  /// A reduction whose body is being compiled. Its level is its place in `open_`, plus one.
  struct Open {
    Reduction reduction;
    bool over_buffers = false;
    /// The bounds of one of its regions are being compiled, to which its frame means nothing.
    bool suspended = false;
    /// The Expression::expansion of its call.
    uint32_t expansion = 0;
    /// Where each local of its frame is first named.
    std::array<const Expression*, frame_size> named{};
  };

  /// Memory as written: a buffer, its subscripts, and then the fields and their subscripts.
  struct Place {
    size_t source = 0;
    std::vector<const Expression*> subscripts;
    bool has_slice = false;
    std::vector<const Expression*> path;
  };

  /// A scalar or a vector within an element.
  struct Part {
    Type type;
    /// In bytes.
    NodeId offset = no_node;
    /// How many there are, if it is an array field with no subscript yet.
    std::optional<size_t> count;
  };

  // checker.cpp
  NodeId value(const Expression& expression);
  NodeId name(const Expression& expression);
  NodeId symbol(const Expression& expression, const Symbol& found);
  NodeId unary(const Expression& expression, NodeId operand);
  NodeId run_of_operators(const Expression& expression);
  NodeId binary(const Expression& run, size_t position, std::string_view sign, NodeId left, NodeId right);
  NodeId conditional(const Expression& expression);
  NodeId inlined(const Expression& call);
  NodeId compare_texts(const Expression& comparison);
  void warn_of_precedence(const Expression& run, std::string_view sign);
  [[noreturn]] void fail_unknown_name(const Expression& expression);

  // check_calls.cpp
  NodeId call(const Expression& expression);
  NodeId function(const Expression& call, std::span<const NodeId> arguments, size_t position);
  NodeId conversion(const Expression& call, NodeId argument);
  NodeId extreme(const Expression& call, std::span<const NodeId> arguments);
  NodeId random(const Expression& call, Op op, std::span<const NodeId> arguments, size_t position);
  NodeId unwritten(const Expression& call);
  NodeId measure(const Expression& call);
  NodeId contains(const Expression& call);
  NodeId count_bits(const Expression& call, NodeId argument);
  NodeId type_property(const Expression& call);
  void check_call(const Expression& call);

  // check_memory.cpp
  /// `lane` picks a component of the vector that is read.
  NodeId read(const Expression& expression, const Expression* lane = nullptr);
  Place place(const Expression& expression);
  Place base_place(const Expression& expression);
  Place initial_place(const Expression& call);
  void check_subscript_count(const Place& found, const Expression& expression) const;
  Slicing selection(const Place& found, const Location& where);
  Slicing::Bound bound(const Expression& expression, bool may_count_from_end);
  Region constant_region(const Place& found, const Location& where, std::string_view need);
  NodeId element_index(const Place& found);
  NodeId checked_index(NodeId index, size_t extent, size_t source, size_t axis);
  NodeId implied_index(const Place& found, const Expression& expression, size_t load);
  NodeId index_in_region(const Place& found, const Expression& expression);
  void step_into_field(Part& part, const Expression& member);
  void step_into_array(Part& part, const Expression& subscript);
  void step_into_lane(Part& part, const Expression& vector, const Expression& lane);
  NodeId finish_load(const Expression& expression, size_t load, NodeId index, const Part& part);

  // check_arrays.cpp
  Place computed_place(const Expression& call);
  Source computed_source(const Expression& call, NodeId terms, Scalar term_type, size_t first_load);
  std::optional<FamilySymbol> family_named(const Expression& expression);
  Place member_place(const Expression& family, const Expression* subscript);
  bool names_missing_member(const Expression& expression);
  std::optional<Number> constant_of(const Expression& expression);

  // check_reductions.cpp
  NodeId reduction(const Expression& call, Reducer reducer);
  void open_reduction(const Expression& call, Reducer reducer);
  void add_clause(const Expression& clause);
  NodeId close_reduction(const Expression& call, NodeId body);
  void check_frame(const Expression& call, Open& open);
  /// The level of the frame that bare buffer names refer to, or `no_level`.
  Level frame_level() const;
  NodeId local(size_t slot, Level level, const Location& where);
  NodeId generator_variable(const Expression& expression);
  NodeId position(const Expression& expression, size_t slot);
  NodeId lane_of(const Type& vector, const Expression& expression);
  NodeId add_operand(const Place& found, const Expression& expression, size_t load);

  TypedTree& tree_;
  Scope& scope_;
  Builder build_;
  std::vector<Open> open_;
  size_t next_slot_ = first_free_slot;
  /// The position of each call of a random function, by its offset and its Expression::expansion. A declared
  /// function that uses an argument twice thus gets the same draw twice.
  std::map<std::pair<uint32_t, uint32_t>, size_t> random_calls_;
  /// The calls that have become computed arrays, and their sources.
  std::vector<std::pair<const Expression*, size_t>> computed_;
  /// The argument of `initial` is being compiled.
  bool reads_initial_ = false;
};

}  // namespace clpipe::core
