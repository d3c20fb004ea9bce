#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "expr/formula.hpp"
#include "expr/operations.hpp"

namespace clpipe::core {

using NodeId = uint32_t;
constexpr NodeId no_node = ~NodeId{0};

// Locals are the values that change within one evaluation. An element formula, and each reduction over
// buffers, has a frame of them; an element formula's starts at slot 0.
constexpr size_t index_slot = 0;
constexpr size_t lane_slot = 1;
constexpr size_t coordinate_slots = 2;
constexpr size_t frame_size = coordinate_slots + max_rank;
/// The scalar's place in its element, which counts the random functions.
constexpr size_t place_slot = frame_size;
/// The value of a sequence's last piece. The next reads it before anything else, so one slot serves all.
constexpr size_t carry_slot = place_slot + 1;
constexpr size_t first_free_slot = carry_slot + 1;

/// Who sets a local: 0 is the element, and each reduction is one more than the one around it.
using Level = uint8_t;
constexpr Level carry_level = 254;
constexpr Level no_level = 255;

struct Node {
  Op op = Op::constant;
  Kind kind = Kind::integer;
  /// What a load reads, what a cast gives, or what `uniform` will be rounded to.
  Scalar scalar = Scalar::f64;
  /// Compiling found its value, `bits`. Its operands stay, to explain a failed check.
  bool known = false;
  /// A literal, or a step that the user did not spell: its value explains nothing.
  bool implicit = false;
  /// A division that warns if it drops a remainder.
  bool warns = false;
  /// The outermost level whose locals it uses.
  Level level = no_level;
  /// For a subscript: its axis, or one of the three below.
  uint8_t axis = 0;
  uint32_t height = 0;
  std::array<NodeId, 3> operands{no_node, no_node, no_node};
  uint64_t bits = 0;
  size_t index = 0;
  const Operation* operation = nullptr;
  Location where;

  static constexpr uint8_t flat_axis = max_rank;
  static constexpr uint8_t field_axis = max_rank + 1;
  static constexpr uint8_t lane_axis = max_rank + 2;

  bool is_closed() const { return level == no_level; }
};

/// The result of a function such as `sorted`, which one evaluation computes once.
struct ComputedArray {
  enum class Function : uint8_t { sorted, argsort, cumsum, bincount };

  Function function = Function::sorted;
  /// The reduction whose terms the function is given.
  NodeId terms = no_node;
  /// Set if the number of elements is known only when it is evaluated.
  NodeId length = no_node;
  /// It stands for its element `i` in a formula for a buffer with this many.
  size_t longest = SIZE_MAX;
};

/// Elements that can be read.
struct Source {
  /// A computed array has the id of the first buffer that it reads, and the largest shape that it can have.
  BufferSymbol buffer;
  bool initial = false;
  std::optional<ComputedArray> computed;

  /// The node that gives its number of elements, or `no_node` if its shape does.
  NodeId length() const { return computed ? computed->length : no_node; }

  BufferRef ref() const { return {buffer.id, initial}; }
};

struct Load {
  /// Which of its elements one evaluation may want.
  enum class Reach : uint8_t { any, one, element_span };

  size_t source = 0;
  Reach reach = Reach::any;
  /// It stands inside `unwritten(...)`, where unwritten memory is what the user looks for.
  bool expects_poison = false;
};

/// A region as written.
struct Slicing {
  struct Bound {
    NodeId value = no_node;
    bool from_end = false;
  };
  struct Axis {
    /// If not, `start` is its index.
    bool is_slice = false;
    Bound start;
    Bound stop;
    Bound step;
    Location where;
  };

  size_t source = 0;
  /// None for the whole buffer, one for flat elements, or one for each axis.
  std::vector<Axis> axes;
  Location where;
};

/// Where a frame's locals are, and what its coordinates count along.
struct Frame {
  size_t base = 0;
  Shape shape;
  /// A bit for each coordinate that is used.
  unsigned axes = 0;
  size_t lanes = 1;
};

/// `terms` has no value: it lists its terms for a ComputedArray.
enum class Reducer : uint8_t { sum, min, max, argmin, argmax, terms, mean, all, any, count };

/// Over buffers if it has no clauses.
struct Reduction {
  /// A `for`, or an `if` when it has a condition.
  struct Clause {
    NodeId condition = no_node;
    std::string variable;
    /// As in Expression.
    uint32_t expansion = 0;
    size_t slot = 0;
    /// Start, stop and step.
    std::array<NodeId, 3> range{no_node, no_node, no_node};
  };
  struct Operand {
    Slicing selection;
    /// The local that holds its flat index.
    size_t slot = 0;
    size_t load = 0;
  };

  Reducer reducer = Reducer::sum;
  NodeId body = no_node;
  std::vector<Clause> clauses;
  std::vector<Operand> operands;
  Frame frame;
  /// The locals from outside that it uses.
  std::vector<size_t> free_slots;
  /// `add`, `minimum` or `maximum`, on `kind`; `all`, `any` and `count` add up what is true.
  Op combiner = Op::add;
  Kind kind = Kind::integer;
  uint64_t identity = 0;

  bool gives_position() const { return reducer == Reducer::argmin || reducer == Reducer::argmax; }
};

/// No node is more than a few thousand levels above its leaves, so passes may recurse.
struct TypedTree {
  std::vector<Node> nodes;
  NodeId root = no_node;
  std::vector<Source> sources;
  std::vector<Load> loads;
  std::vector<Reduction> reductions;
  std::vector<std::vector<NodeId>> sequences;
  size_t once_count = 0;
  size_t division_count = 0;
  /// 0 if there are no locals.
  size_t slot_count = 0;
  Uses uses;
  Location where;
  std::optional<Scalar> spelled_type;
  /// The first place at which integers from memory are compared with, or subtracted from, themselves.
  std::optional<Location> self_comparison;

  // Only for an element formula.
  std::optional<ElementSpace> space;
  Frame frame;
  /// It depends on more of the element than its lane.
  bool varies = false;
  bool draws = false;

  const Node& operator[](NodeId id) const { return nodes[id]; }
  const Node& operand(const Node& node, size_t k) const { return nodes[node.operands[k]]; }
};

}  // namespace clpipe::core
