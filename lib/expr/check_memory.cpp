#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "expr/checker.hpp"
#include "expr/messages.hpp"
#include "expr/slicing.hpp"

namespace clpipe::core {
namespace {

bool is_slice(const Expression& expression) { return expression.form == Expression::Form::slice; }

std::optional<size_t> component_named(std::string_view name, size_t width) {
  size_t lane = std::string_view::npos;
  if (name.size() == 1 && width <= 4) lane = std::string_view("xyzw").find(name[0]);
  if (name.size() == 2 && lower_case(name)[0] == 's')
    lane = std::string_view("0123456789abcdef").find(lower_case(name)[1]);
  return lane < width ? std::optional(lane) : std::nullopt;
}

/// The name after the dot.
Location member_name(const Expression& member) {
  Location where = member.where;
  const auto length = static_cast<uint32_t>(member.text.size());
  if (member.parenthesised || where.length < length) return where;
  return {where.file, where.offset + where.length - length, length};
}

[[noreturn]] void fail_second_bracket(const Expression& subscript,
                                      const std::vector<const Expression*>& before) {
  const Expression* base = &subscript;
  while (base->form == Expression::Form::subscript) base = base->operands.data();
  std::vector<std::string> parts;
  for (const Expression* each : before) parts.push_back(spelling_at(each->where));
  for (size_t k = 1; k < subscript.operands.size(); ++k)
    parts.push_back(spelling_at(subscript.operands[k].where));
  fail_input(subscript.where, fmt::format("a second bracket after a slice would pick a row in NumPy; for one "
                                          "subscript on each axis, write {}[{}]",
                                          spelling_at(base->where), join(parts, ", ")));
}

[[noreturn]] void fail_no_field(const Type& type, const Expression& member) {
  const Location where = member_name(member);
  if (type.is_scalar()) {
    fail_input(where, fmt::format("'{}' is one {}, which has no field or component",
                                  spelling_at(member.operands[0].where), type.name()));
  }
  std::vector<std::string> names;
  for (const Field& field : type.fields()) names.push_back(field.name);
  if (type.is_struct()) {
    fail_input(
        where,
        fmt::format("{} has no field '{}'{}", type.name(), member.text, suggestion(member.text, names)),
        {fmt::format("its fields are {}", join(names, ", "))});
  }
  for (const Slot& slot : type.slots()) names.push_back(slot.path);
  fail_input(where, fmt::format("{} has no component '{}'; pick one of {}", type.name(), member.text,
                                join(names, " ")));
}

void require_number(const Expression& expression, const Type& type, bool is_array) {
  if (!is_array && !type.is_struct()) return;
  const std::string text = spelling_at(expression.where);
  if (is_array)
    fail_input(expression.where,
               fmt::format("'{0}' is an array; pick one of its values, as in {0}[0]", text));
  fail_input(expression.where, fmt::format("'{0}' is a struct; pick one of its fields, as in {0}{1}", text,
                                           type.slots().empty() ? "" : type.slots()[0].path));
}

}  // namespace

Slicing Checker::region(const Expression& expression) {
  tree_.where = expression.where;
  const Place found = place(expression);
  if (!found.path.empty()) {
    fail_input(found.path[0]->where,
               "a region is made of whole elements, so it cannot pick a field or a component");
  }
  return selection(found, expression.where);
}

NodeId Checker::read(const Expression& expression, const Expression* lane) {
  const Place found = place(expression);
  const size_t load = tree_.loads.size();
  tree_.loads.push_back({found.source});
  const bool is_element = !found.subscripts.empty() && !found.has_slice;
  const NodeId index = is_element ? element_index(found) : implied_index(found, expression, load);
  Part part{tree_.sources[found.source].buffer.type, build_.literal(Number::of_ulong(0), expression.where)};
  for (const Expression* step : found.path) {
    if (step->form == Expression::Form::member) {
      step_into_field(part, *step);
    } else {
      step_into_array(part, *step);
    }
  }
  if (lane != nullptr) step_into_lane(part, expression, *lane);
  return finish_load(expression, load, index, part);
}

Checker::Place Checker::place(const Expression& expression) {
  std::vector<const Expression*> steps;
  const Expression* base = &expression;
  for (; base->form == Expression::Form::member || base->form == Expression::Form::subscript;
       base = base->operands.data()) {
    steps.push_back(base);
  }
  Place found;
  if (base->is_call("initial")) {
    found = initial_place(*base);
  } else if (base->is_array_call() && !scope_.find_type(base->text, base->where)) {
    found = computed_place(*base);
  } else if (family_named(*base)) {
    found = member_place(*base, steps.empty() ? nullptr : steps.back());
    steps.pop_back();
  } else {
    found = base_place(*base);
  }
  for (; !steps.empty() && steps.back()->form == Expression::Form::subscript; steps.pop_back()) {
    const Expression& subscript = *steps.back();
    if (found.has_slice) fail_second_bracket(subscript, found.subscripts);
    for (size_t k = 1; k < subscript.operands.size(); ++k) found.subscripts.push_back(&subscript.operands[k]);
    found.has_slice = std::any_of(subscript.operands.begin() + 1, subscript.operands.end(), is_slice);
  }
  found.path.assign(steps.rbegin(), steps.rend());
  check_subscript_count(found, expression);
  return found;
}

Checker::Place Checker::base_place(const Expression& expression) {
  if (expression.form == Expression::Form::name && generator_variable(expression) == no_node) {
    std::optional<Symbol> found = scope_.find(expression.text, expression.where);
    if (!found && !is_reserved(expression.text)) fail_unknown_name(expression);
    if (auto* buffer = found ? std::get_if<BufferSymbol>(&*found) : nullptr) {
      const auto is_same = [&](const Source& other) {
        return !other.computed && other.ref() == BufferRef{buffer->id, reads_initial_};
      };
      const size_t index = std::ranges::find_if(tree_.sources, is_same) - tree_.sources.begin();
      if (index == tree_.sources.size()) tree_.sources.push_back({std::move(*buffer), reads_initial_});
      return {.source = index};
    }
  }
  fail_input(expression.where,
             fmt::format("'{}' is not memory, and a buffer is needed here", spelling_at(expression.where)));
}

Checker::Place Checker::initial_place(const Expression& call) {
  check_call(call);
  const bool outer = std::exchange(reads_initial_, true);
  Place inner = place(call.operands[0]);
  reads_initial_ = outer;
  if (!inner.path.empty())
    fail_input(call.operands[0].where, "initial takes a buffer; a field goes after it, as in initial(a).x");
  return inner;
}

void Checker::check_subscript_count(const Place& found, const Expression& expression) const {
  const BufferSymbol& buffer = tree_.sources[found.source].buffer;
  const size_t given = found.subscripts.size();
  if (given <= 1 || given == buffer.shape.rank) return;
  std::vector<std::string> notes;
  if (buffer.type.width() > 1) notes.emplace_back("a component of a vector is written .x or .s0");
  fail_input(expression.where,
             fmt::format("'{}' has shape {}, so it takes one flat subscript{}, but got {}", buffer.name,
                         buffer.shape.to_string(),
                         buffer.shape.rank > 1 ? fmt::format(" or {}", buffer.shape.rank) : "", given),
             std::move(notes));
}

Slicing Checker::selection(const Place& found, const Location& where) {
  Slicing result{.source = found.source, .where = where};
  for (const Expression* subscript : found.subscripts) {
    Slicing::Axis axis{.is_slice = is_slice(*subscript), .where = subscript->where};
    axis.start = bound(axis.is_slice ? subscript->operands[0] : *subscript, found.has_slice);
    if (axis.is_slice) {
      axis.stop = bound(subscript->operands[1], true);
      axis.step = bound(subscript->operands[2], false);
    }
    result.axes.push_back(std::move(axis));
  }
  return result;
}

Slicing::Bound Checker::bound(const Expression& expression, bool may_count_from_end) {
  if (expression.form == Expression::Form::omitted) return {};
  const bool negative = expression.form == Expression::Form::literal && expression.value.as_real() < 0;
  return {build_.whole(value(expression)), negative && may_count_from_end};
}

Region Checker::constant_region(const Place& found, const Location& where, std::string_view need) {
  const Slicing selected = selection(found, where);
  if (!has_known_bounds(tree_, selected)) {
    fail_input(where, fmt::format("{} needs a region whose bounds do not change as the steps run", need));
  }
  return select_known(tree_, selected);
}

NodeId Checker::element_index(const Place& found) {
  const Shape shape = tree_.sources[found.source].buffer.shape;
  if (found.subscripts.size() == 1) {
    return checked_index(value(*found.subscripts[0]), shape.count(), found.source, Node::flat_axis);
  }
  NodeId index = no_node;
  for (size_t axis = 0; axis < shape.rank; ++axis) {
    const NodeId coordinate = checked_index(value(*found.subscripts[axis]), shape[axis], found.source, axis);
    index = build_.offset(index, coordinate, shape.stride(axis));
  }
  return index;
}

NodeId Checker::checked_index(NodeId index, size_t extent, size_t source, size_t axis) {
  if (tree_[index].kind == Kind::real) index = build_.whole(index);
  const NodeId length = axis == Node::flat_axis ? tree_.sources[source].length() : no_node;
  const Location where = tree_[index].where;
  return build_.add(
      {.op = Op::subscript,
       .implicit = true,
       .axis = static_cast<uint8_t>(axis),
       .operands = {index, length != no_node ? length : build_.literal(Number::of_ulong(extent), where),
                    no_node},
       .index = source,
       .operation = &operation_for(Op::subscript, Kind::integer),
       .where = where});
}

NodeId Checker::implied_index(const Place& found, const Expression& expression, size_t load) {
  const Level level = frame_level();
  if (level == no_level || (found.has_slice && !open_.empty() && level != open_.size())) {
    const std::string text = spelling_at(expression.where);
    const std::string name = tree_.sources[found.source].buffer.name;
    fail_input(expression.where,
               fmt::format("'{}' is {}, and one value is needed here", text,
                           found.has_slice ? "a region" : "a whole buffer"),
               {fmt::format("pick an element, as in {0}[0], or reduce it, as in sum({1}) or all({1} > 0)",
                            name, text)});
  }
  if (level > 0) return add_operand(found, expression, load);
  tree_.varies = true;
  if (found.has_slice) return index_in_region(found, expression);
  const BufferSymbol& buffer = tree_.sources[found.source].buffer;
  const ElementSpace& space = *tree_.space;
  // A computed array may be shorter than the buffer, for a check of only its start.
  if (std::optional<ComputedArray>& array = tree_.sources[found.source].computed;
      array && (array->length != no_node || buffer.shape.count() < space.shape.count())) {
    array->longest = space.shape.count();
    return checked_index(local(index_slot, 0, expression.where), buffer.shape.count(), found.source,
                         Node::flat_axis);
  }
  if (buffer.shape.count() != space.shape.count()) {
    fail_input(expression.where,
               fmt::format("'{}' has {}, but '{}' has {}", buffer.name,
                           counted(buffer.shape.count(), "element"), space.name, space.shape.count()),
               {fmt::format("a bare name means its element i; to pick others, write {}[...]", buffer.name)});
  }
  tree_.loads[load].reach = Load::Reach::element_span;
  return local(index_slot, 0, expression.where);
}

NodeId Checker::index_in_region(const Place& found, const Expression& expression) {
  const Location& where = expression.where;
  const Region region = constant_region(found, where, "an element formula");
  const ElementSpace& space = *tree_.space;
  if (region.count() != space.shape.count()) {
    fail_input(
        where,
        fmt::format("this region has {}, but '{}' has {}", counted(region.count(), "element"), space.name,
                    space.shape.count()),
        {fmt::format(
            "i counts in the whole of '{}', also where only a part is meant; write a neighbour as {}[i + 1]",
            space.name, tree_.sources[found.source].buffer.name)});
  }
  NodeId index = build_.literal(Number::of_ulong(region.first), where);
  const auto apply = [&](Op op, NodeId a, size_t b) {
    return build_.apply(op, Kind::integer, a, build_.literal(Number::of_long(static_cast<int64_t>(b)), where),
                        where);
  };
  for (size_t axis = 0; axis < region.shape.rank; ++axis) {
    NodeId coordinate = local(index_slot, 0, where);
    if (axis + 1 < region.shape.rank) coordinate = apply(Op::divide, coordinate, region.shape.stride(axis));
    if (axis > 0) coordinate = apply(Op::remainder, coordinate, region.shape[axis]);
    index = build_.offset(index, coordinate, region.strides[axis]);
  }
  return index;
}

void Checker::step_into_field(Part& part, const Expression& member) {
  if (part.count) require_number(member.operands[0], part.type, true);
  size_t offset = 0;
  if (const Field* found = part.type.find_field(member.text)) {
    const Field field = *found;
    part.type = field.type;
    part.count = field.count;
    offset = field.offset;
  } else {
    const auto lane = part.type.width() > 1 ? component_named(member.text, part.type.width()) : std::nullopt;
    if (!lane) fail_no_field(part.type, member);
    part.type = part.type.scalar();
    offset = *lane * part.type.size();
  }
  part.offset = build_.offset(part.offset, build_.literal(Number::of_ulong(offset), member.where), 1);
}

void Checker::step_into_array(Part& part, const Expression& subscript) {
  if (!part.count) {
    fail_input(
        subscript.where,
        fmt::format("'{}' is not an array; the element's subscript goes before the field, as in p[k].x",
                    spelling_at(subscript.operands[0].where)));
  }
  if (subscript.operands.size() != 2 || is_slice(subscript.operands[1])) {
    fail_input(subscript.where, "an array field takes one index");
  }
  const NodeId index = checked_index(value(subscript.operands[1]), *part.count, 0, Node::field_axis);
  part.offset = build_.offset(part.offset, index, part.type.size());
  part.count.reset();
}

void Checker::step_into_lane(Part& part, const Expression& vector, const Expression& lane) {
  require_number(vector, part.type, part.count.has_value());
  const NodeId index = checked_index(value(lane), part.type.width(), 0, Node::lane_axis);
  part.type = part.type.scalar();
  part.offset = build_.offset(part.offset, index, part.type.size());
}

NodeId Checker::finish_load(const Expression& expression, size_t load, NodeId index, const Part& part) {
  require_number(expression, part.type, part.count.has_value());
  const Scalar scalar = part.type.scalar();
  NodeId offset = part.offset;
  if (part.type.width() > 1) offset = build_.offset(offset, lane_of(part.type, expression), size_of(scalar));
  if (tree_[index].is_closed()) tree_.loads[load].reach = Load::Reach::one;
  const BufferRef ref = tree_.sources[tree_.loads[load].source].ref();
  std::vector<BufferRef>& used = tree_.uses.buffers;
  if (std::ranges::find(used, ref) == used.end()) used.push_back(ref);
  return build_.add({.op = Op::load,
                     .kind = kind_of(scalar),
                     .scalar = scalar,
                     .operands = {index, offset, no_node},
                     .index = load,
                     .where = expression.where});
}

}  // namespace clpipe::core
