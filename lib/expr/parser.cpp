#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <numbers>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "data/nan_payloads.hpp"
#include "data/type.hpp"
#include "expr/expression.hpp"
#include "expr/lexer.hpp"

namespace clpipe::core {
namespace {

using Form = Expression::Form;
using Sort = Lexeme::Sort;

/// How tightly operators bind, loosest first.
enum class Binding : uint8_t {
  none,
  choice,
  either,
  both,
  negation,
  bit_or,
  bit_xor,
  bit_and,
  equality,
  order,
  shift,
  sum,
  product,
  prefix,
  power
};

constexpr Binding tighter(Binding binding) { return static_cast<Binding>(static_cast<int>(binding) + 1); }

Binding binding_of(std::string_view text) {
  using enum Binding;
  static constexpr std::array<std::pair<std::string_view, Binding>, 23> infix = {{
      {"+", sum},       {"-", sum},       {"*", product}, {"/", product}, {"%", product}, {"**", power},
      {"<<", shift},    {">>", shift},    {"<", order},   {"<=", order},  {">", order},   {">=", order},
      {"==", equality}, {"!=", equality}, {"&", bit_and}, {"^", bit_xor}, {"|", bit_or},  {"&&", both},
      {"and", both},    {"||", either},   {"or", either}, {"?", choice},  {"if", choice},
  }};
  for (const auto& [spelling, binding] : infix) {
    if (text == spelling) return binding;
  }
  return none;
}

std::optional<Number> named_literal(std::string_view word) {
  if (word == "true" || word == "false") return Number::of_bool(word == "true");
  if (word == "nan") return Number::of_real(spelled_nan);
  if (word == "inf") return Number::of_real(std::numeric_limits<double>::infinity());
  if (word == "pi") return Number::of_real(std::numbers::pi);
  return std::nullopt;
}

bool is_keyword(std::string_view word) {
  return word == "and" || word == "or" || word == "not" || word == "if" || word == "else" || word == "for";
}

/// Precedence climbing. Finished parts wait on a stack of their own, and messages are made in functions
/// that do not recurse, so that the deepest nesting takes little of the call stack.
class Parser {
 public:
  Parser(const Locator& locator, Range part) : locator_(locator), lexer_(locator, part), part_(part) {}

  /// With `format`, a colon that is left over ends the expression, and what follows it is the format.
  Expression parse(std::optional<TextFormat>* format = nullptr) {
    advance();
    if (next_.sort == Sort::end) fail_input(locator_.locate(part_), "expected an expression, found nothing");
    operation(Binding::choice);
    if (format != nullptr && sees(":")) {
      const Range rest{next_.span.end, std::exchange(part_.end, next_.span.begin)};
      if (!rest.empty())
        format->emplace(locator_.text().substr(rest.begin, rest.size()), locator_.locate(rest));
    } else if (next_.sort != Sort::end) {
      fail_expected("an operator");
    }
    Expression whole = std::move(done_.back());
    whole.spelling = trim(locator_.text().substr(part_.begin, part_.size()));
    return whole;
  }

 private:
  /// Where a part starts, in the text and on the stack.
  struct Position {
    size_t offset;
    size_t depth;
  };

  Position position() const { return {next_.span.begin, done_.size()}; }
  bool sees(std::string_view text) const { return next_.text == text; }

  void advance() {
    last_end_ = next_.span.end;
    next_ = lexer_.next();
  }

  bool accept(std::string_view text) {
    if (!sees(text)) return false;
    advance();
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) fail_expected(fmt::format("'{}'", text));
  }

  /// Makes one expression of all that was finished since `start`.
  void reduce(Position start, Form form, std::string_view text = {}) {
    Expression made{.form = form, .text = std::string(text)};
    made.where = locator_.locate({std::min(start.offset, last_end_), last_end_});
    const auto first = done_.begin() + static_cast<ptrdiff_t>(start.depth);
    made.operands.assign(std::make_move_iterator(first), std::make_move_iterator(done_.end()));
    done_.erase(first, done_.end());
    for (const Expression& operand : made.operands) {
      made.height = std::max<uint16_t>(made.height, operand.height + 1);
    }
    if (made.height > Expression::deepest) fail_nesting();
    done_.push_back(std::move(made));
  }

  /// Everything that binds at least as tightly as `loosest`.
  void operation(Binding loosest) {
    const Position start = position();
    operand(loosest);
    while (next_.sort != Sort::end) {
      const Binding binding = binding_of(next_.text);
      if (binding < loosest) return;
      if (binding == Binding::choice) {
        choice(start);
      } else {
        run_of_operators(start, binding);
      }
    }
  }

  void inner_operation(Binding loosest) {
    if (++open_operations_ > Expression::deepest) fail_nesting();
    operation(loosest);
    --open_operations_;
  }

  void run_of_operators(Position start, Binding binding) {
    const bool compares = binding == Binding::equality || binding == Binding::order;
    std::string operators;
    while (binding_of(next_.text) == binding) {
      if (!operators.empty() && compares) fail_chain();
      if (!operators.empty()) operators += ' ';
      operators += next_.text;
      advance();
      inner_operation(binding == Binding::power ? Binding::prefix : tighter(binding));
    }
    reduce(start, Form::binary, operators);
  }

  void choice(Position start) {
    const bool value_first = sees("if");
    advance();
    inner_operation(value_first ? Binding::either : Binding::choice);
    expect(value_first ? "else" : ":");
    inner_operation(Binding::choice);
    reduce(start, Form::conditional);
    done_.back().value_first = value_first;
    if (value_first) std::swap(done_.back().operands[0], done_.back().operands[1]);
  }

  void operand(Binding loosest) {
    const Position start = position();
    const std::string_view sign = next_.text;
    if (sign == "not" && loosest > Binding::negation) fail_here("'not' needs parentheses here: (not ...)");
    if (sign == "not" || sign == "-" || sign == "+" || sign == "!" || sign == "~") {
      advance();
      inner_operation(sign == "not" ? Binding::negation : Binding::prefix);
      if (sign != "-" || !negate_literal(start)) reduce(start, Form::unary, sign);
      return;
    }
    primary();
    while (sees("[") || sees(".")) {
      if (accept(".")) {
        reduce(start, Form::member, take_name("the name of a field"));
      } else {
        subscripts(start);
      }
    }
  }

  bool negate_literal(Position start) {
    constexpr uint64_t sign_bit = uint64_t{1} << 63;
    Expression& literal = done_.back();
    Number& value = literal.value;
    if (literal.form != Form::literal || literal.parenthesised || value.kind == Kind::boolean) return false;
    if (value == Number{Kind::integer, sign_bit}) return false;
    literal.where = locator_.locate({start.offset, last_end_});
    if (value.kind == Kind::unsigned_integer && value.bits != sign_bit) {
      fail_input(literal.where, fmt::format("-{} is too small for a long", value.bits));
    }
    value = value.kind == Kind::real ? Number{Kind::real, value.bits ^ sign_bit}
                                     : Number{Kind::integer, 0 - value.bits};
    return true;
  }

  void primary() {
    const Position start = position();
    if (sees("(")) {
      const size_t opening = open();
      operation(Binding::choice);
      close(")", opening);
      enclose(start);
    } else if (next_.sort == Sort::quoted) {
      const std::string_view text = next_.text.substr(1, next_.text.size() - 2);
      advance();
      reduce(start, Form::quoted, text);
    } else if (!literal()) {
      name();
      if (sees("(")) call(start);
    }
  }

  void enclose(Position start) {
    done_.back().parenthesised = true;
    done_.back().where = locator_.locate({start.offset, last_end_});
  }

  bool literal() {
    const Position start = position();
    std::optional<Number> value;
    if (next_.sort == Sort::number) {
      value = next_.value;
    } else if (accept(".")) {
      const std::string word = lower_case(next_.text);
      if (word != "nan" && word != "inf") {
        fail_input(locator_.locate({start.offset, last_end_}), "expected a value, found '.'");
      }
      value = named_literal(word);
    } else {
      value = named_literal(next_.text);
    }
    if (!value) return false;
    const bool is_float = next_.is_float;
    advance();
    reduce(start, Form::literal, is_float ? "f" : "");
    done_.back().value = *value;
    return true;
  }

  /// One word, or the several of a type such as `unsigned int`.
  void name() {
    const Position start = position();
    if (is_keyword(next_.text)) fail_expected("a value");
    std::string text(take_name("a value"));
    const auto goes_on = [&] { return text == "signed" || Type::builtin(text); };
    while (next_.sort == Sort::word && goes_on() && Type::builtin(fmt::format("{} {}", text, next_.text))) {
      text += fmt::format(" {}", next_.text);
      advance();
    }
    reduce(start, Form::name, text);
  }

  std::string_view take_name(std::string_view what) {
    if (next_.sort != Sort::word) fail_expected(what);
    const std::string_view word = next_.text;
    advance();
    return word;
  }

  void call(Position start) {
    const std::string function = std::move(done_.back().text);
    done_.pop_back();
    const size_t opening = open();
    if (!sees(")")) {
      const Position first = position();
      operation(Binding::choice);
      if (sees("for")) {
        generator(first);
      } else {
        while (accept(",")) operation(Binding::choice);
      }
    }
    close(")", opening);
    reduce(start, Form::call, function);
  }

  void generator(Position start) {
    while (sees("for") || sees("if")) {
      const Position clause = position();
      const std::string_view variable = accept("if") ? std::string_view() : for_heading();
      operation(Binding::either);
      reduce(clause, variable.empty() ? Form::if_clause : Form::for_clause, variable);
      if (done_.size() - start.depth > most_clauses + 1) fail_clauses();
    }
    reduce(start, Form::generator);
  }

  std::string_view for_heading() {
    advance();
    if (is_reserved(next_.text)) {
      fail_here(
          fmt::format("'{}' is a reserved name; call this variable something else, such as k", next_.text));
    }
    const std::string_view variable = take_name("the name of a variable");
    expect("in");
    return variable;
  }

  void subscripts(Position start) {
    const size_t opening = open();
    do {
      const Position first = position();
      slice_part(sees(":"));
      if (!accept(":")) continue;
      slice_part(sees(":") || sees(",") || sees("]"));
      slice_part(!accept(":") || sees(",") || sees("]"));
      reduce(first, Form::slice);
    } while (accept(","));
    close("]", opening);
    reduce(start, Form::subscript);
  }

  void slice_part(bool omitted) {
    if (omitted) {
      reduce(position(), Form::omitted);
    } else {
      operation(Binding::choice);
    }
  }

  /// Takes a bracket, and gives its offset.
  size_t open() {
    if (++open_brackets_ > Expression::deepest) fail_nesting();
    const size_t opening = next_.span.begin;
    advance();
    return opening;
  }

  void close(std::string_view bracket, size_t opening) {
    if (next_.sort == Sort::end) {
      fail_input(locator_.locate({opening, opening + 1}),
                 fmt::format("this '{}' is never closed", locator_.text()[opening]));
    }
    expect(bracket);
    --open_brackets_;
  }

  [[noreturn]] void fail_here(std::string_view message, std::vector<std::string> notes = {}) const {
    fail_input(locator_.locate(next_.span), std::string(message), std::move(notes));
  }

  [[noreturn]] void fail_nesting() const {
    fail_here(fmt::format("this expression nests deeper than the limit of {}", Expression::deepest));
  }

  [[noreturn]] void fail_clauses() const {
    fail_here(fmt::format("a reduction may have at most {} 'for' and 'if' clauses", most_clauses));
  }

  [[noreturn]] void fail_chain() const {
    fail_here("comparisons cannot be chained; join them with 'and', as in 'a < b and b < c'");
  }

  [[noreturn]] void fail_expected(std::string_view what) const {
    if (next_.sort == Sort::end) fail_here(fmt::format("expected {}, found the end of the expression", what));
    if (open_brackets_ == 0 && (sees(")") || sees("]"))) {
      fail_here(fmt::format("this '{}' closes nothing", next_.text));
    }
    std::vector<std::string> notes;
    const Expression* last = done_.empty() ? nullptr : &done_.back();
    const bool follows_value = what == "an operator" || what == "')'" || what == "']'";
    if (follows_value && last && last->parenthesised && last->form == Form::name &&
        next_.sort != Sort::symbol) {
      notes.push_back(fmt::format("a cast is written {}(...)", last->text));
    } else if (follows_value && sees(",")) {
      notes.emplace_back("the decimal mark is '.', digits are grouped with '_', and a list goes in [ ]");
    } else if (sees("for")) {
      notes.emplace_back("'for' stands only in a reduction, as in sum(a[k] for k in range(n))");
    }
    fail_here(fmt::format("expected {}, found '{}'", what, next_.text), std::move(notes));
  }

  static constexpr size_t most_clauses = 16;

  const Locator& locator_;
  Lexer lexer_;
  Range part_;
  Lexeme next_;
  size_t last_end_ = 0;
  std::vector<Expression> done_;
  size_t open_brackets_ = 0;
  size_t open_operations_ = 0;
};

}  // namespace

Expression parse_expression(const SourceText& source) {
  const Locator locator(source);
  return Parser(locator, {0, source.text.size()}).parse();
}

Template parse_template(const SourceText& source) {
  const std::string& text = source.text;
  const Locator locator(source);
  Template result{.pieces = {{}}, .where = source.where};
  for (size_t at = 0; at < text.size();) {
    if (result.pieces.back().value) result.pieces.emplace_back();
    Template::Piece& piece = result.pieces.back();
    const size_t opening = text.find("${", at);
    piece.text += std::string_view(text).substr(at, opening - at);
    if (opening == std::string::npos) break;
    if (opening > at && text[opening - 1] == '$') {
      piece.text += '{';
      at = opening + 2;
      continue;
    }
    const size_t closing = text.find('}', opening);
    if (closing == std::string::npos) {
      fail_input(locator.locate({opening, opening + 2}), "this '${' is never closed",
                 {"for a plain '${', write '$${'"});
    }
    piece.value = Parser(locator, {opening + 2, closing}).parse(&piece.format);
    at = closing + 1;
  }
  return result;
}

bool is_reserved(std::string_view name) {
  static constexpr std::array<std::string_view, 10> names = {"i",    "i0",   "i1",     "i2",    "i3",
                                                             "lane", "seed", "device", "where", "null"};
  return std::ranges::find(names, name) != names.end() || is_keyword(name) || named_literal(name) ||
         Type::builtin(name);
}

}  // namespace clpipe::core
