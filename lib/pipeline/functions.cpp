#include "pipeline/functions.hpp"

#include <fmt/core.h>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <utility>

namespace clpipe::core {
namespace {

size_t count_parts(const Expression& expression) {
  size_t count = 1;
  for (const Expression& operand : expression.operands) count += count_parts(operand);
  return count;
}

/// Whether it may stand for something other than one number: memory, text or a range. Later stages tell
/// those by their form, so they are not wrapped.
bool may_be_other_than_number(const Expression& body) {
  using enum Expression::Form;
  return body.form == name || body.form == subscript || body.form == member || body.form == quoted ||
         body.is_array_call() || body.is_call("initial") || body.is_call("range");
}

}  // namespace

Expression Inliner::operator()(Expression expression) {
  if (functions_.empty()) return expression;
  expansions_ = 0;
  Expression expanded = expand(expression, nullptr, 0);
  expanded.spelling = std::move(expression.spelling);
  return expanded;
}

Template Inliner::operator()(Template text) {
  for (Template::Piece& piece : text.pieces) {
    if (piece.value) piece.value = (*this)(std::move(*piece.value));
  }
  return text;
}

Expression Inliner::expand(const Expression& expression, const Call* within, size_t depth) {
  if (within != nullptr) {
    if (depth > Expression::deepest) fail_depth();
    spend(1);
    const std::vector<std::string>& parameters = within->function.parameters;
    const auto parameter = std::ranges::find(parameters, expression.text);
    if (expression.form == Expression::Form::name && parameter != parameters.end()) {
      const Expression& argument = within->arguments[parameter - parameters.begin()];
      spend(count_parts(argument));
      return argument;
    }
  }

  Expression made{.form = expression.form,
                  .parenthesised = expression.parenthesised,
                  .value_first = expression.value_first,
                  .expansion = within != nullptr ? within->expansion : expression.expansion,
                  .value = expression.value,
                  .text = expression.text,
                  .where = expression.where};
  made.operands.reserve(expression.operands.size());
  for (const Expression& operand : expression.operands) {
    const uint16_t height = made.operands.emplace_back(expand(operand, within, depth + 1)).height;
    made.height = std::max<uint16_t>(made.height, height + 1);
  }
  if (made.height > Expression::deepest) fail_depth();
  const auto called = made.form == Expression::Form::call ? functions_.find(made.text) : functions_.end();
  if (called == functions_.end()) return made;
  return expand_call(called->second, std::move(made), within, depth);
}

Expression Inliner::expand_call(const FunctionDecl& function, Expression call, const Call* within,
                                size_t depth) {
  if (function.broken) throw Unresolved();
  if (within == nullptr) outermost_call_ = call.where;
  for (const Call* outer = within; outer != nullptr; outer = outer->caller) {
    if (&outer->function != &function) continue;
    std::string chain = call.text;
    for (const Call* each = within; each != outer->caller; each = each->caller)
      chain.insert(0, each->function.name.text + " -> ");
    fail_input(call.where, fmt::format("'{}' calls itself: {}", call.text, chain),
               {"to repeat something, use a reduction with 'for', or a 'loop' step"});
  }
  if (call.operands.size() != function.parameters.size()) {
    fail_input(call.where,
               fmt::format("{}({}) takes {}, but got {}", call.text, join(function.parameters, ", "),
                           counted(function.parameters.size(), "argument"), call.operands.size()));
  }
  if (!call.operands.empty() && call.operands[0].form == Expression::Form::generator)
    fail_input(call.where,
               fmt::format("'{}' takes no 'for'; sum, min, max, mean, all, any and count do", call.text));

  for (Expression& argument : call.operands)
    argument.parenthesised |= argument.form == Expression::Form::binary;
  const Call inner{function, std::exchange(call.operands, {}), ++expansions_, within};
  Expression body = expand(function.body, &inner, depth + 1);
  if (may_be_other_than_number(body)) return body;
  call.form = Expression::Form::inlined;
  call.height = body.height + 1;
  call.operands.push_back(std::move(body));
  return call;
}

void Inliner::spend(size_t parts) {
  if (parts > room_) {
    fail_input(
        outermost_call_, "with this call, the pipeline's functions expand past the limit of 200,000 parts",
        {"a function's formula is put in place of each call, and an argument in place of each use of it"});
  }
  room_ -= parts;
}

void Inliner::fail_depth() const {
  fail_input(outermost_call_, fmt::format("with its functions put in, this nests deeper than the limit of {}",
                                          Expression::deepest));
}

}  // namespace clpipe::core
