#include <fmt/core.h>

#include "base/text.hpp"
#include "pipeline/sections.hpp"

#include <algorithm>

namespace clpipe::core {
namespace {

/// Reads a key such as `wave(x, t)`.
void read_heading(const YamlNode& key, FunctionDecl& function) {
  const std::string& name = function.name.text;
  if (!is_identifier(name) || is_reserved(name)) {
    fail_input(key.where(), fmt::format("'{}' {}cannot name a function", abridged(name),
                                        is_reserved(name) ? "is reserved, so it " : ""));
  }
  const Expression heading = parse_expression(key.source);
  if (heading.form != Expression::Form::call) {
    fail_input(
        key.where(),
        fmt::format("a function's name is followed by its parameters, as in {0}(x, y) or {0}()", name));
  }
  for (const Expression& parameter : heading.operands) {
    if (parameter.form != Expression::Form::name || parameter.text == "device")
      fail_input(parameter.where, "this cannot name a parameter");
    if (std::ranges::count(function.parameters, parameter.text) > 0)
      fail_input(parameter.where, fmt::format("'{}' has two parameters named '{}'", name, parameter.text));
    function.parameters.push_back(parameter.text);
  }
}

void refuse_hidden_parameters(const Expression& part, const FunctionDecl& function) {
  if (part.form == Expression::Form::for_clause && std::ranges::count(function.parameters, part.text) > 0) {
    fail_input(part.where, fmt::format("'{}' is a parameter of '{}'; give this variable another name",
                                       part.text, function.name.text));
  }
  if (part.form == Expression::Form::call && std::ranges::count(function.parameters, part.text) > 0) {
    fail_input(
        part.where,
        fmt::format("'{}' is a parameter of '{}', so it cannot be called", part.text, function.name.text),
        {"a parameter stands for a value or for memory, and not for a function or a type"});
  }
  for (const Expression& operand : part.operands) refuse_hidden_parameters(operand, function);
}

}  // namespace

std::string_view name_before_parameters(std::string_view key) {
  return key.find('(') == std::string_view::npos ? key : trim(key.substr(0, key.find('(')));
}

void read_functions(Reader& reader, const std::vector<YamlNode::Entry>& entries) {
  Functions& functions = reader.pipeline.functions;
  for (const YamlNode::Entry& entry : entries) {
    const std::string name(name_before_parameters(entry.key->text()));
    FunctionDecl& function = functions[name] = {{name, entry.key->where()}};
    function.broken = !reader.mistakes.attempt([&] {
      read_heading(*entry.key, function);
      function.body = parse_expression(reader.scalar(*entry.value, "a function", "an expression"));
      refuse_hidden_parameters(function.body, function);
    });
  }
  // Trying each of them finds the mistakes of those that nothing calls, too.
  Inliner trial(functions);
  for (const YamlNode::Entry& entry : entries) {
    FunctionDecl& function = functions.find(name_before_parameters(entry.key->text()))->second;
    if (function.broken) continue;
    const Expression call{.form = Expression::Form::call,
                          .text = function.name.text,
                          .operands = std::vector<Expression>(function.parameters.size()),
                          .where = function.name.where};
    function.broken = !reader.mistakes.attempt([&] { trial(call); });
  }
}

}  // namespace clpipe::core
