#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "expr/checker.hpp"
#include "expr/messages.hpp"
#include "expr/slicing.hpp"

namespace clpipe::core {
namespace {

constexpr size_t deepest_reduction = 16;

uint64_t identity_of(Op combiner, Kind kind) {
  if (combiner == Op::add) return 0;
  const bool least = combiner == Op::maximum;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (kind == Kind::real) return Number::of_real(least ? -infinity : infinity).bits;
  const uint64_t lowest = kind == Kind::unsigned_integer ? 0 : uint64_t{1} << 63;
  return least ? lowest : ~lowest;
}

/// Calls `visit` with each node of a reduction that is there, in a form that it may change.
template <class Visit>
void for_each_part(Reduction& reduction, const Visit& visit) {
  const auto present = [&](NodeId& id) {
    if (id != no_node) visit(id);
  };
  present(reduction.body);
  for (Reduction::Clause& clause : reduction.clauses) {
    present(clause.condition);
    std::ranges::for_each(clause.range, present);
  }
  for (Reduction::Operand& operand : reduction.operands) {
    for (Slicing::Axis& axis : operand.selection.axes) {
      for (Slicing::Bound* bound : {&axis.start, &axis.stop, &axis.step}) present(bound->value);
    }
  }
}

void check_axis(const Expression& coordinate, size_t axis, std::string_view name, const Shape& shape) {
  if (axis < shape.rank) return;
  fail_input(
      coordinate.where,
      fmt::format("there is no '{}', since '{}' has shape {}", coordinate.text, name, shape.to_string()),
      {"coordinates count from i0"});
}

}  // namespace

NodeId Checker::reduction(const Expression& call, Reducer reducer) {
  open_reduction(call, reducer);
  const Expression& operand = call.operands[0];
  if (open_.back().over_buffers) return close_reduction(call, value(operand));
  for (size_t k = 1; k < operand.operands.size(); ++k) add_clause(operand.operands[k]);
  return close_reduction(call, value(operand.operands[0]));
}

void Checker::open_reduction(const Expression& call, Reducer reducer) {
  if (open_.size() == deepest_reduction) {
    fail_input(call.where, fmt::format("reductions nest deeper than the limit of {}", deepest_reduction));
  }
  Open open{.reduction = {.reducer = reducer},
            .over_buffers = call.operands[0].form != Expression::Form::generator,
            .expansion = call.expansion};
  if (open.over_buffers) {
    open.reduction.frame.base = next_slot_;
    next_slot_ += frame_size;
  }
  open_.push_back(std::move(open));
}

void Checker::add_clause(const Expression& clause) {
  const Expression& operand = clause.operands[0];
  Reduction::Clause made{.variable = clause.text, .expansion = clause.expansion};
  if (clause.form == Expression::Form::if_clause) {
    made.condition = build_.truth(value(operand));
  } else {
    check_range_call(operand);
    const size_t skipped = operand.operands.size() == 1 ? 1 : 0;
    for (size_t k = 0; k < made.range.size(); ++k) {
      const bool given = k >= skipped && k - skipped < operand.operands.size();
      made.range[k] = given ? build_.whole(value(operand.operands[k - skipped]))
                            : build_.literal(Number::of_long(k == 0 ? 0 : 1), operand.where);
    }
    made.slot = next_slot_++;
  }
  open_.back().reduction.clauses.push_back(std::move(made));
}

NodeId Checker::close_reduction(const Expression& call, NodeId body) {
  const auto level = static_cast<Level>(open_.size());
  Open open = std::move(open_.back());
  open_.pop_back();
  tree_.slot_count = std::max(tree_.slot_count, next_slot_);
  if (open_.empty()) next_slot_ = first_free_slot;
  if (open.over_buffers) check_frame(call, open);

  Reduction& reduction = open.reduction;
  const Reducer reducer = reduction.reducer;
  const bool tests = reducer >= Reducer::all;
  reduction.body = tests                      ? build_.truth(body)
                   : reducer == Reducer::mean ? build_.convert(body, Kind::real)
                                              : body;
  reduction.kind = std::max(tree_[reduction.body].kind, Kind::integer);
  // The greater of a term and the identity is that term, bit for bit.
  const bool keeps_greatest =
      reducer == Reducer::max || reducer == Reducer::argmax || reducer == Reducer::terms;
  reduction.combiner = reducer == Reducer::min || reducer == Reducer::argmin ? Op::minimum
                       : keeps_greatest                                      ? Op::maximum
                                                                             : Op::add;
  const auto is_loop = [](const Reduction::Clause& clause) { return clause.condition == no_node; };
  if (reduction.gives_position() &&
      (reduction.frame.lanes > 1 || std::ranges::count_if(reduction.clauses, is_loop) > 1))
    fail_input(call.where,
               fmt::format("{} gives one position, so it takes scalars, and at most one 'for'", call.text));
  reduction.identity = identity_of(reduction.combiner, reduction.kind);

  Node node{.op = Op::reduce,
            .kind = tests && reducer != Reducer::count ? Kind::boolean
                    : reduction.gives_position()       ? Kind::integer
                                                       : reduction.kind,
            .index = tree_.reductions.size(),
            .where = call.where};
  for_each_part(reduction, [&](NodeId& part) {
    part = build_.hoisted(part);
    if (tree_[part].level < level) node.level = std::min(node.level, tree_[part].level);
    node.height = std::max(node.height, tree_[part].height + 1);
  });
  tree_.reductions.push_back(std::move(reduction));
  return build_.add(std::move(node));
}

void Checker::check_frame(const Expression& call, Open& open) {
  Reduction& reduction = open.reduction;
  Frame& frame = reduction.frame;
  const bool has_operands = !reduction.operands.empty();
  if (!has_operands && frame.lanes == 1 && !call.is_call("sorted")) {
    fail_input(call.operands[0].where,
               fmt::format("{} needs a buffer or a region to go over, but this is one value", call.text),
               {call.is_array_call()
                    ? "a row is written a[y, :]"
                    : fmt::format("write {0}(a), {0}(a[y, :]) for a row, or {0}(a[k] for k in range(n))",
                                  call.text)});
  }
  const BufferSymbol* first =
      has_operands ? &tree_.sources[reduction.operands[0].selection.source].buffer : nullptr;
  if (has_operands) frame.shape = first->shape;
  for (size_t slot = 0; slot < frame_size; ++slot) {
    const Expression* use = open.named[slot];
    if (use == nullptr) continue;
    if (tree_.space) {
      if (slot == index_slot ? !has_operands : slot != lane_slot || frame.lanes == 1) continue;
      fail_input(
          use->where,
          fmt::format("'{}' is ambiguous here: both the element and this {} have one", use->text, call.text),
          {fmt::format("go over a range, as in {}(a[k] * i for k in range(len(a)))", call.text)});
    }
    if (slot != lane_slot && !has_operands) {
      fail_input(use->where, fmt::format("'{}' means nothing here, since this {} names no buffer or region",
                                         use->text, call.text));
    }
    if (slot < coordinate_slots) continue;
    check_axis(*use, slot - coordinate_slots, first->name, first->shape);
    frame.axes |= 1U << (slot - coordinate_slots);
  }
}

Level Checker::frame_level() const {
  for (size_t level = open_.size(); level > 0; --level) {
    if (open_[level - 1].over_buffers && !open_[level - 1].suspended) return static_cast<Level>(level);
  }
  return tree_.space ? 0 : no_level;
}

NodeId Checker::local(size_t slot, Level level, const Location& where) {
  for (size_t inner = level; inner < open_.size(); ++inner) {
    std::vector<size_t>& slots = open_[inner].reduction.free_slots;
    if (std::ranges::find(slots, slot) == slots.end()) slots.push_back(slot);
  }
  return build_.local(slot, level, where);
}

NodeId Checker::generator_variable(const Expression& expression) {
  for (size_t level = open_.size(); level > 0; --level) {
    const std::vector<Reduction::Clause>& clauses = open_[level - 1].reduction.clauses;
    for (auto clause = clauses.rbegin(); clause != clauses.rend(); ++clause) {
      if (clause->variable == expression.text && clause->expansion == expression.expansion)
        return local(clause->slot, static_cast<Level>(level), expression.where);
    }
  }
  return no_node;
}

NodeId Checker::position(const Expression& expression, size_t slot) {
  const Level level = frame_level();
  if (level == no_level) {
    fail_input(
        expression.where, fmt::format("'{}' means nothing here, since there is no element", expression.text),
        {"it stands in 'init', 'with' and 'equals', and in a reduction over a buffer, as in all(a == i)"});
  }
  if (level > 0) {
    Open& open = open_[level - 1];
    const auto is_callers = [&](const Open& outer) {
      return outer.over_buffers && !outer.suspended && outer.expansion == expression.expansion;
    };
    if (open.expansion != expression.expansion && std::ranges::any_of(open_, is_callers)) {
      fail_input(expression.where,
                 fmt::format("'{}' is ambiguous here: both this reduction and one in the function have one",
                             expression.text),
                 {"go over a range, as in sum(a[k] * f(k) for k in range(len(a)))"});
    }
    if (open.named[slot] == nullptr) open.named[slot] = &expression;
    if (!tree_.space) return local(open.reduction.frame.base + slot, level, expression.where);
  }
  // In an element formula these are the element's; check_frame refuses one that a reduction has too.
  for (Open& open : open_) {
    if (open.over_buffers && !open.suspended && open.named[slot] == nullptr) open.named[slot] = &expression;
  }
  if (slot >= coordinate_slots) {
    check_axis(expression, slot - coordinate_slots, tree_.space->name, tree_.space->shape);
    tree_.frame.axes |= 1U << (slot - coordinate_slots);
  }
  tree_.varies = tree_.varies || slot != lane_slot;
  return local(slot, 0, expression.where);
}

NodeId Checker::lane_of(const Type& vector, const Expression& expression) {
  const Level level = frame_level();
  const auto fail = [&](const std::string& problem) {
    const std::string text = spelling_at(expression.where);
    fail_input(expression.where, fmt::format("'{}' is of type {}, {}; pick a component, as in {}{}", text,
                                             vector.name(), problem, text, vector.slots()[0].path));
  };
  if (level == no_level || (level == 0 && tree_.space->lanes == 1)) fail("and one value is needed here");
  if (level == 0) {
    if (vector.width() < tree_.space->lanes) fail(fmt::format("but {} lanes are needed", tree_.space->lanes));
    if (vector.width() > tree_.space->lanes) {
      scope_.warn(
          expression.where,
          fmt::format("'{}' is of type {}, but only its first {} lanes are used for '{}'",
                      spelling_at(expression.where), vector.name(), tree_.space->lanes, tree_.space->name),
          {fmt::format("if that is meant, name the components, as in {{repeat: [{0}.s0, {0}.s1]}}",
                       spelling_at(expression.where))});
    }
    return local(lane_slot, 0, expression.where);
  }
  Frame& frame = open_[level - 1].reduction.frame;
  if (frame.lanes != 1 && frame.lanes != vector.width()) {
    fail(fmt::format("but this reduction goes over {} lanes", frame.lanes));
  }
  frame.lanes = vector.width();
  return local(frame.base + lane_slot, level, expression.where);
}

NodeId Checker::add_operand(const Place& found, const Expression& expression, size_t load) {
  const Level level = frame_level();
  open_[level - 1].suspended = true;
  Slicing selected = selection(found, expression.where);
  open_[level - 1].suspended = false;

  Reduction& reduction = open_[level - 1].reduction;
  std::vector<Reduction::Operand>& operands = reduction.operands;
  const auto is_whole = [&](const Slicing& each) {
    return each.axes.empty() && has_known_bounds(tree_, each);
  };
  if (!operands.empty() && is_whole(selected) && is_whole(operands[0].selection)) {
    const Slicing& first = operands[0].selection;
    check_same_count(first, select_known(tree_, first), selected, select_known(tree_, selected));
  }
  const size_t slot = operands.empty() ? reduction.frame.base + index_slot : next_slot_++;
  operands.push_back({std::move(selected), slot, load});
  return local(slot, level, expression.where);
}

}  // namespace clpipe::core
