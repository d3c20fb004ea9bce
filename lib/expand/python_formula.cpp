#include "expand/python_formula.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/diagnostic.hpp"
#include "base/digest.hpp"
#include "reference/python_call.hpp"

namespace clpipe::core {

PythonFormula::PythonFormula(const DataSpec::Python& spec, Scope& scope, std::string target, uint64_t seed)
    : spec_(spec),
      function_(spec.function, scope),
      target_(std::move(target)),
      seed_(seed),
      uses_(function_.uses()) {
  for (const DataSpec::Python::Argument& argument : spec.args)
    arguments_.push_back(
        std::visit([&](const auto& value) { return compile(value, scope); }, argument.value));
}

PythonFormula::Argument PythonFormula::compile(const Expression& expression, Scope& scope) {
  if (expression.form == Expression::Form::name && !is_reserved(expression.text)) {
    const std::optional<Symbol> symbol = scope.find(expression.text, expression.where);
    if (symbol && std::holds_alternative<TextSymbol>(*symbol))
      return compile(Template{{{"", expression}}, expression.where}, scope);
  }
  try {
    ArrayFormula array(expression, scope);
    uses_.add(array.uses());
    return array;
  } catch (Error& error) {
    if (expression.form == Expression::Form::name && error.diagnostic().message.starts_with("unknown name"))
      error.add_note(fmt::format("for a string, write {{text: {}}}", expression.text));
    throw;
  }
}

PythonFormula::Argument PythonFormula::compile(const Template& text, Scope& scope) {
  TextFormula formula(text, scope);
  uses_.add(formula.uses());
  return formula;
}

PythonFormula::Argument PythonFormula::compile(const std::vector<Expression>& items, Scope& scope) {
  std::vector<ArrayFormula> arrays;
  for (const Expression& item : items) uses_.add(arrays.emplace_back(item, scope).uses());
  return arrays;
}

std::unique_ptr<DataFile> PythonFormula::open(Context& context, FileRequest request) const try {
  PythonCaller* const python = context.python();
  if (python == nullptr) throw Unresolved();
  PythonCall call{
      .function = function_.evaluate(context), .folders = spec_.folders, .where = function_.where()};
  // The place is told by what it fills and calls, and not by its line, so that editing a comment changes no
  // data.
  Digest seed;
  seed.add_field(fmt::format("{} {} {} {}", seed_, target_, spec_.occurrence, call.function));
  call.seed = seed.hex();

  using Value = decltype(PythonCall::Argument::value);
  const Overloaded evaluate{
      [&](const std::vector<ArrayFormula>& items) -> Value {
        std::vector<HostArray> arrays;
        for (const ArrayFormula& item : items) arrays.push_back(item.evaluate(context));
        return arrays;
      },
      [&](const auto& formula) -> Value { return formula.evaluate(context); },
  };
  for (size_t k = 0; k < arguments_.size(); ++k)
    call.arguments.push_back({spec_.args[k].keyword, std::visit(evaluate, arguments_[k])});

  request.where = call.where;
  request.label = fmt::format("the result of '{}'", call.function);
  return open_npy_bytes(request, python->call_python(call));
} catch (Error& error) {
  error.place_at(function_.where());
  throw;
}

}  // namespace clpipe::core
