#include "offload/kernel_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "expr/slicing.hpp"
#include "offload/prelude.hpp"
#include "offload/spellings.hpp"

namespace clpipe::core {
namespace {

const char* device_type(Kind kind) { return kind == Kind::real ? "double" : "ulong"; }
std::string local_name(size_t slot) { return fmt::format("local{}", slot); }

/// Writes a statement for each node, in the order in which the ScalarEvaluator would meet them.
class KernelWriter {
 public:
  explicit KernelWriter(const TypedTree& tree) : tree_(tree) {}

  std::optional<FormulaKernel> write(const Type& type, KernelJob job) {
    // OpenCL promises 1024 bytes of parameters, and compilers limit how deep braces go.
    constexpr size_t most_parameters = 110;
    constexpr size_t tallest = 60;
    if (tree_[tree_.root].height > tallest) return std::nullopt;
    place_work_item(type);
    const Scalar scalar = type.scalar();
    const std::string result = value(tree_.root);
    line("const {} expected = {};", device_type(kind_of(scalar)),
         spell_fitted(tree_[tree_.root].kind, scalar, result));
    const std::string address =
        fmt::format("target + local0 * {} + local1 * {}", type.size(), size_of(scalar));
    if (job == KernelJob::check) {
      line("const {} actual = {};", device_type(kind_of(scalar)), spell_load(scalar, address));
      line("{}", spell_comparison(scalar));
    } else {
      line("{}", spell_store(scalar, address, "expected"));
      if (type.width() == 3)
        line("if (local1 == 2) {}",
             spell_store(scalar, fmt::format("{} + {}", address, size_of(scalar)), "0"));
    }
    if (!is_exact_ || kernel_.inputs.size() + kernel_.values.size() > most_parameters) return std::nullopt;
    kernel_.source = fmt::format("{}{}\n{} {{\n{}if (s->bad) *flag = 1;\n}}\n", formula_prelude(),
                                 draws_ ? random_prelude() : "", heading(), body_);
    return std::move(kernel_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    body_ += fmt::format(pattern, std::forward<Arguments>(arguments)...) + "\n";
  }

  std::string heading() const {
    std::string text =
        "__kernel void formula(__global int* flag, __global uchar* target, ulong first_scalar, ulong "
        "end_scalar,\n"
        "ulong random_key, double minus_zero, double most_abs, double most_rel, ulong most_ulp";
    for (size_t k = 0; k < kernel_.inputs.size(); ++k)
      text += fmt::format(", __global const uchar* input{}", k);
    return text + value_parameters_ + ")";
  }

  void place_work_item(const Type& type) {
    line("const ulong scalar = first_scalar + get_global_id(0);");
    line("if (scalar >= end_scalar) return;");
    line("State state = {{minus_zero, 0}};");
    line("State* const s = &state;");
    line("const ulong {0} = scalar / {2}, {1} = scalar % {2};", local_name(index_slot), local_name(lane_slot),
         type.width());
    const Frame& frame = tree_.frame;
    for (size_t axis = 0; axis < frame.shape.rank; ++axis) {
      if ((frame.axes >> axis & 1) == 0) continue;
      std::string coordinate = local_name(index_slot);
      const auto apply = [&](Op op, size_t by) {
        coordinate = spell_operation(op, Kind::unsigned_integer, coordinate, parameter(Kind::integer, by));
      };
      if (axis + 1 < frame.shape.rank) apply(Op::divide, frame.shape.stride(axis));
      if (axis > 0) apply(Op::remainder, frame.shape[axis]);
      line("const ulong {} = {};", local_name(coordinate_slots + axis), coordinate);
    }
  }

  std::string parameter(Kind kind, FormulaKernel::Value given) {
    std::string name = fmt::format("given{}", kernel_.values.size());
    kernel_.values.push_back(given);
    value_parameters_ += fmt::format(", {} {}", device_type(kind), name);
    return name;
  }

  std::string define(Kind kind, const std::string& text) {
    std::string name = fmt::format("value{}", defined_++);
    is_exact_ = is_exact_ && !text.empty();
    line("{} {} = {};", device_type(kind), name, text);
    return name;
  }

  /// The name of a node's value.
  std::string value(NodeId id) {
    const Node& node = tree_[id];
    if (node.is_closed()) return parameter(node.kind, &node);
    switch (node.op) {
      case Op::local: return local_name(node.index);
      case Op::choose:
      case Op::both:
      case Op::either: return choice(node);
      case Op::reduce: return reduction(node);
      case Op::fma:
      case Op::sequence: return define(node.kind, {});
      default: break;
    }
    const std::string a = value(node.operands[0]);
    const std::string b = node.operands[1] == no_node ? a : value(node.operands[1]);
    if (node.op == Op::load) return load(node, a, b);
    return node.operation != nullptr ? operation(node, a, b) : draw(node, a, b);
  }

  std::string operation(const Node& node, const std::string& a, const std::string& b) {
    const Kind kind = tree_.operand(node, 0).kind;
    if (node.op == Op::cast) return define(node.kind, spell_cast(kind, node.scalar, a));
    if (node.op == Op::as_bits) return define(node.kind, spell_as_bits(kind, node.scalar, a));
    if (node.op == Op::power && kind == Kind::real) {
      const Node& exponent = tree_.operand(node, 1);
      const bool squares = exponent.known && exponent.bits == Number::of_real(2).bits;
      return define(kind, squares ? spell_operation(Op::multiply, kind, a, a) : "");
    }
    // Steps of an address are unsigned, whatever their operands are.
    const bool wraps = node.kind == Kind::unsigned_integer;
    std::string result = define(node.kind, spell_operation(node.op, wraps ? node.kind : kind, a, b));
    // The host tells whether such a NaN is unwritten memory.
    if (kind == Kind::real && hides_poison(node.op)) line("s->bad |= ({0} != {0}) | ({1} != {1});", a, b);
    if (node.warns) line("s->bad |= {} * {} != {};", result, b, a);
    return result;
  }

  std::string choice(const Node& node) {
    const auto& [first, second, third] = node.operands;
    const std::string condition = value(first);
    std::string result = define(node.kind, node.op == Op::choose ? "0" : condition);
    line("if ({} {} 0) {{", condition, node.op == Op::either ? "==" : "!=");
    line("{} = {};", result, value(second));
    if (node.op == Op::choose) {
      line("}} else {{");
      line("{} = {};", result, value(third));
    }
    line("}}");
    return result;
  }

  std::string load(const Node& node, const std::string& element, const std::string& offset) {
    const Source& source = tree_.sources[tree_.loads[node.index].source];
    // A device may not load a field of a packed struct from where it lies.
    const Type& type = source.buffer.type;
    const auto is_aligned = [&](const Slot& slot) {
      return (slot.offset | type.size()) % size_of(slot.scalar) == 0;
    };
    is_exact_ = is_exact_ && !source.computed && std::ranges::all_of(type.slots(), is_aligned);
    std::vector<BufferRef>& inputs = kernel_.inputs;
    const auto input = static_cast<size_t>(std::ranges::find(inputs, source.ref()) - inputs.begin());
    if (input == inputs.size()) inputs.push_back(source.ref());
    return define(node.kind, spell_load(node.scalar, fmt::format("input{} + {} * {} + {}", input, element,
                                                                 source.buffer.type.size(), offset)));
  }

  std::string draw(const Node& node, const std::string& a, const std::string& b) {
    constexpr double weight_of_a_draw = 3;
    draws_ = true;
    kernel_.weight += weight_of_a_draw;
    const std::string bits = fmt::format("draw(random_key, local0, local1, {})", node.index);
    if (node.op == Op::normal)
      return define(node.kind, fmt::format("draw_normal(s, {}, {}, {})", bits, a, b));
    if (node.op == Op::randint) {
      line("s->bad |= {};", spell_operation(Op::greater_equal, node.kind, a, b));
      return define(node.kind, fmt::format("draw_integer({}, {}, {})", bits, a, b));
    }
    std::string result = define(node.kind, fmt::format("draw_uniform(s, {}, {}, {})", bits, a, b));
    line("if (isfinite(to_{0}({1})) && to_{0}({1}) >= to_{0}({3})) {1} = {2};", name_of(node.scalar), result,
         a, b);
    return result;
  }

  std::string reduction(const Node& node) {
    const Reduction& reduction = tree_.reductions[node.index];
    // The host adds up a region in blocks, not from the left.
    if (reduction.clauses.empty() || reduction.gives_position()) return define(node.kind, {});
    const Kind kind = reduction.kind;
    std::string total = define(kind, fmt::format("as_{}({}UL)", device_type(kind), reduction.identity));
    const std::string count = define(Kind::integer, "0");
    const double outer_passes = passes_;
    for (const Reduction::Clause& clause : reduction.clauses) open_clause(clause);
    kernel_.weight += passes_;
    line("{} = {};", total, spell_operation(reduction.combiner, kind, total, value(reduction.body)));
    line("++{};", count);
    line("{}", std::string(reduction.clauses.size(), '}'));
    passes_ = outer_passes;
    switch (reduction.reducer) {
      case Reducer::all: return define(node.kind, fmt::format("{} == {}", total, count));
      case Reducer::any: return define(node.kind, fmt::format("{} != 0", total));
      case Reducer::sum:
      case Reducer::count: return total;
      default: break;
    }
    line("s->bad |= {} == 0;", count);
    return reduction.reducer == Reducer::mean ? define(kind, fmt::format("{} / (double){}", total, count))
                                              : total;
  }

  void open_clause(const Reduction::Clause& clause) {
    if (clause.condition != no_node) return line("if ({} != 0) {{", value(clause.condition));
    const std::array bounds = {value(clause.range[0]), value(clause.range[1]), value(clause.range[2])};
    const std::string left =
        define(Kind::integer, fmt::format("range_length(s, {}, {}, {})", bounds[0], bounds[1], bounds[2]));
    // After an error the bounds may be anything, so the loop must not run.
    line("for (ulong {0} = {1}; ({2} != 0) & !s->bad; --{2}, {0} += {3}) {{", local_name(clause.slot),
         bounds[0], left, bounds[2]);
    passes_ *= likely_passes(clause);
  }

  double likely_passes(const Reduction::Clause& clause) const {
    constexpr double when_unknown = 16;
    const auto bound = [&](size_t k) { return static_cast<int64_t>(tree_[clause.range[k]].bits); };
    const bool known = std::ranges::all_of(clause.range, [&](NodeId id) { return tree_[id].known; });
    return known && bound(2) != 0 ? static_cast<double>(make_range(bound(0), bound(1), bound(2), {}).count)
                                  : when_unknown;
  }

  const TypedTree& tree_;
  FormulaKernel kernel_;
  std::string body_;
  std::string value_parameters_;
  size_t defined_ = 0;
  /// How often the statement being written runs in one work item.
  double passes_ = 1;
  bool is_exact_ = true;
  bool draws_ = false;
};

}  // namespace

std::optional<FormulaKernel> write_kernel(const TypedTree& tree, const Type& type, KernelJob job) {
  constexpr size_t most_nodes = 2000;
  if (type.is_struct() || tree.nodes.size() > most_nodes) return std::nullopt;
  return KernelWriter(tree).write(type, job);
}

}  // namespace clpipe::core
