#include <memory>
#include <optional>
#include <utility>

#include "base/diagnostic.hpp"
#include "expr/checker.hpp"
#include "expr/formula.hpp"
#include "expr/scalar_evaluator.hpp"
#include "expr/slicing.hpp"

namespace clpipe::core {

struct RegionFormula::Compiled {
  TypedTree tree;
  Slicing selection;
  std::optional<Region> constant;

  const Source& source() const { return tree.sources[selection.source]; }
};

RegionFormula::RegionFormula(const Expression& expression, Scope& scope) {
  auto made = std::make_shared<Compiled>();
  made->selection = Checker(made->tree, scope).region(expression);
  try {
    if (has_known_bounds(made->tree, made->selection))
      made->constant = select_known(made->tree, made->selection);
  } catch (const Error&) {
    // A bound that is out of range is an error only if evaluation gets to it.
    made->constant.reset();
  }
  compiled_ = std::move(made);
}

const BufferSymbol& RegionFormula::buffer() const { return compiled_->source().buffer; }
bool RegionFormula::is_initial() const { return compiled_->source().initial; }
bool RegionFormula::is_computed() const { return compiled_->source().computed.has_value(); }
const Location& RegionFormula::where() const { return compiled_->tree.where; }
const Uses& RegionFormula::uses() const { return compiled_->tree.uses; }
const std::optional<Region>& RegionFormula::constant() const { return compiled_->constant; }

Region RegionFormula::evaluate(Context& context) const {
  if (compiled_->constant) return *compiled_->constant;
  Evaluation evaluation(compiled_->tree, context);
  return ScalarEvaluator(evaluation).region(compiled_->selection);
}

HostView RegionFormula::read(Context& context, const Region& region) const {
  const Source& source = compiled_->source();
  if (!source.computed) return {context.read(source.ref(), region.span())};
  return Evaluation(compiled_->tree, context).array(compiled_->selection.source).view;
}

}  // namespace clpipe::core
