#include "expr/slicing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/checked.hpp"
#include "base/text.hpp"
#include "expr/messages.hpp"

namespace clpipe::core {

Region select(const TypedTree& tree, const Slicing& selection, FunctionRef<uint64_t(NodeId)> value) {
  const Source& source = tree.sources[selection.source];
  const Shape shape = source.length() == no_node ? source.buffer.shape : Shape{value(source.length())};
  if (selection.axes.empty()) return Region::whole(shape);
  const bool flat = selection.axes.size() == 1;
  Region region;
  for (size_t k = 0; k < selection.axes.size(); ++k) {
    const Slicing::Axis& axis = selection.axes[k];
    const size_t extent = flat ? shape.count() : shape[k];
    const size_t stride = flat ? 1 : shape.stride(k);
    const auto resolve = [&](Slicing::Bound bound, size_t otherwise) {
      if (bound.value == no_node) return otherwise;
      const uint64_t given = value(bound.value);
      const uint64_t at = given + (bound.from_end ? extent : 0);
      if (at < extent || (at == extent && axis.is_slice)) return at;
      fail_out_of_range(tree[bound.value].where, axis.is_slice ? "bound" : "index", {Kind::integer, given},
                        source, flat ? Node::flat_axis : k, extent);
    };
    const size_t start = resolve(axis.start, 0);
    region.first += start * stride;
    if (!axis.is_slice) continue;
    const size_t stop = resolve(axis.stop, extent);
    if (stop < start)
      fail_input(axis.where, fmt::format("this slice ends at {}, before its start at {}", stop, start));
    const auto step = static_cast<int64_t>(axis.step.value == no_node ? 1 : value(axis.step.value));
    if (step < 1)
      fail_input(tree[axis.step.value].where,
                 fmt::format("the step of a slice must be positive, but is {}", step));
    const size_t count = ceil_div(stop - start, step);
    region.strides[region.shape.rank] = count > 1 ? stride * step : stride;
    region.shape.push_back(count);
  }
  // An empty region's corner may lie past the buffer's end.
  region.first = std::min(region.first, shape.count());
  return region;
}

bool has_known_bounds(const TypedTree& tree, const Slicing& selection) {
  const auto known = [&](Slicing::Bound bound) { return bound.value == no_node || tree[bound.value].known; };
  return tree.sources[selection.source].length() == no_node &&
         std::ranges::all_of(selection.axes, [&](const Slicing::Axis& axis) {
           return known(axis.start) && known(axis.stop) && known(axis.step);
         });
}

Region select_known(const TypedTree& tree, const Slicing& selection) {
  return select(tree, selection, [&](NodeId id) { return tree[id].bits; });
}

void check_same_count(const Slicing& first, const Region& of_first, const Slicing& other,
                      const Region& of_other) {
  if (of_first.count() == of_other.count()) return;
  fail_input(other.where,
             fmt::format("'{}' has {}, but '{}' has {}", spelling_at(other.where),
                         counted(of_other.count(), "element"), spelling_at(first.where), of_first.count()),
             {"a reduction goes over its buffers and regions side by side"});
}

void check_range_call(const Expression& expression) {
  if (!expression.is_call("range")) {
    fail_input(expression.where, "'for' goes over a range, as in 'for k in range(len(a))'");
  }
  const size_t given = expression.operands.size();
  if (given == 0 || given > 3 || expression.operands[0].form == Expression::Form::generator) {
    fail_input(expression.where, "range takes (stop), (start, stop) or (start, stop, step)");
  }
}

IntegerRange make_range(int64_t start, int64_t stop, int64_t step, const Location& step_where) {
  if (step == 0) fail_input(step_where, "the step of a range cannot be 0");
  const bool rises = step > 0;
  if (rises ? stop <= start : stop >= start) return {start, step, 0};
  const uint64_t distance = static_cast<uint64_t>(stop) - static_cast<uint64_t>(start);
  const auto stride = static_cast<uint64_t>(step);
  return {start, step, rises ? ceil_div(distance, stride) : ceil_div(0 - distance, 0 - stride)};
}

}  // namespace clpipe::core
