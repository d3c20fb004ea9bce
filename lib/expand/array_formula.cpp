#include "expand/array_formula.hpp"

#include "expand/data.hpp"

namespace clpipe::core {

ArrayFormula::ArrayFormula(const Expression& expression, Scope& scope) {
  if (root_buffer(expression, scope) == nullptr) {
    uses_ = value_.emplace(expression, scope).uses();
    return;
  }
  uses_ = region_.emplace(expression, scope).uses();
  uses_.add({.buffers = {{region_->buffer().id, region_->is_initial()}}});
}

HostArray ArrayFormula::evaluate(Context& context) const {
  if (value_) return HostArray::of(value_->evaluate(context));
  const Region region = region_->evaluate(context);
  const HostView view = region.count() > 0 ? region_->read(context, region) : HostView();
  return {region_->buffer().type, region, view.data, view.owner};
}

}  // namespace clpipe::core
