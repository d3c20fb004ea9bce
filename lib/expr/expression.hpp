#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.hpp"
#include "base/source.hpp"
#include "data/number.hpp"
#include "expr/text_format.hpp"

namespace clpipe::core {

/// An expression as written: no name in it has been looked up.
struct Expression {
  enum class Form : uint8_t {
    literal,      ///< `value`; `text` is `f` for a float literal. A minus before a literal is part of it.
    name,         ///< `text`
    unary,        ///< `text` is the operator
    binary,       ///< Two or more operands, joined from the left; `text` is the operators, a blank apart.
    conditional,  ///< condition, value if true, value if false
    call,         ///< `text(operands...)`
    member,       ///< `operands[0].text`
    subscript,    ///< `operands[0][operands[1], ...]`
    slice,        ///< start, stop and step, inside a subscript
    omitted,      ///< a part of a slice that is left out
    generator,    ///< the value, then its `for_clause`s and `if_clause`s; the only operand of a call
    for_clause,   ///< `for text in operands[0]`
    if_clause,    ///< `if operands[0]`
    quoted,       ///< `text`, which was written in quotes
    inlined,      ///< a call of the declared function `text`: its formula, with the arguments put in
  };

  /// How deep brackets, and operations within operations, may nest. A run such as `a + b - c` is one level.
  static constexpr size_t deepest = 1000;

  Form form = Form::literal;
  bool parenthesised = false;
  /// A conditional that is spelled `a if c else b`.
  bool value_first = false;
  /// The levels below this one.
  uint16_t height = 0;
  /// Which call of a declared function this part came from, counted from 1; 0 for a part that is written in
  /// place. A generator's variable is seen only by names with its own number.
  uint32_t expansion = 0;
  Number value;
  std::string text;
  std::vector<Expression> operands;
  /// The whole of this expression in its file.
  Location where;
  /// As the user typed it, without YAML's quotes. Set on the outermost expression only.
  std::string spelling;

  bool is_name(std::string_view name) const { return form == Form::name && text == name; }
  bool is_call(std::string_view name) const { return form == Form::call && text == name; }
  /// Whether it calls a function whose result is an array.
  bool is_array_call() const {
    return is_call("sorted") || is_call("argsort") || is_call("cumsum") || is_call("bincount");
  }
  /// Whether its operands are joined by `and` or `or`.
  bool is_logical_run() const {
    return form == Form::binary && (text.starts_with("and") || text.starts_with("or") ||
                                    text.starts_with("&&") || text.starts_with("||"));
  }
};

/// Calls `visit` for each name whose present value the expression reads. That leaves out the buffer in
/// `initial(a)`, `len(a)` and `shape(a, 0)`.
void for_each_name(const Expression& expression, FunctionRef<void(const Expression&)> visit);

/// Whether the two are written alike, apart from blanks and parentheses.
bool is_same_expression(const Expression& a, const Expression& b);

/// Text with `${...}` in it.
struct Template {
  struct Piece {
    std::string text;
    /// Inserted after `text`.
    std::optional<Expression> value;
    std::optional<TextFormat> format;
  };

  std::vector<Piece> pieces;
  Location where;
};

/// Each throws an input error that points at the exact part.
Expression parse_expression(const SourceText& source);
Template parse_template(const SourceText& source);

/// Letters, digits and underscores, not starting with a digit.
bool is_identifier(std::string_view text);
/// Whether the format keeps `name` for itself: `i`, `lane`, `and`, `nan`, `float4` and the rest.
bool is_reserved(std::string_view name);

}  // namespace clpipe::core
