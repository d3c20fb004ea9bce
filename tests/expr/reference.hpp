#pragma once

#include <cmath>
#include <random>

#include "expr/world.hpp"

namespace clpipe::core::test {

/// A mistake of values. The real error's message holds `words`.
struct Refusal {
  std::string words;
};

/// Makes random formulas, each as text and as a plain function that shares no code with lib/expr.
class FormulaMaker {
 public:
  struct Point {
    int64_t i = 0;
    int64_t lane = 0;
    std::vector<int64_t> variables;
  };
  struct Made {
    std::string text;
    Kind kind;
    std::function<Number(Point&)> at;
  };

  /// Adds buffers of `shape` to `world`. With `exact`, it makes nothing whose last bit may differ on a
  /// device.
  FormulaMaker(World& world, const Shape& shape, uint64_t seed, bool exact = false)
      : world_(world), shape_(shape), random_(seed), exact_(exact) {
    const auto small = [&](size_t) { return Number::of_long(between(-9, 9)); };
    world.add_buffer("ints", Scalar::i32, shape, small);
    world.add_buffer("bytes", Type(Scalar::u8, 3), shape,
                     [&](size_t) { return Number::of_long(between(0, 255)); });
    world.add_buffer("words", Scalar::u64, shape,
                     [&](size_t) { return Number::of_ulong(random_() >> between(0, 63)); });
    world.add_buffer("floats", Scalar::f32, shape,
                     [&](size_t) { return Number::of_real(between(-999, 999) / 7.0); });
    world.add_buffer("halves", Scalar::f16, shape,
                     [&](size_t) { return Number::of_real(between(-99, 99) / 3.0); });
    world.add_variable("t", Number::of_long(3));
  }

  /// Without `indexed`, it names no element, and so is also a plain Formula.
  Made make(int depth, bool indexed = true) {
    indexed_ = indexed;
    return any(depth);
  }

 private:
  using Wide = __int128;

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  static Wide wide(Number value, Kind kind) {
    return kind == Kind::unsigned_integer ? Wide{value.bits} : Wide{value.as_long()};
  }
  static Number narrow(Wide value, Kind kind) {
    if (kind == Kind::integer && value != static_cast<int64_t>(value)) throw Refusal{"overflows"};
    return {kind, static_cast<uint64_t>(value)};
  }
  static Number as(Number value, Kind kind) {
    return kind == Kind::real ? Number::of_real(value.as_real()) : Number{kind, value.bits};
  }
  static Made fixed(std::string text, Number value) {
    return {std::move(text), value.kind, [=](Point&) { return value; }};
  }

  template <class T>
  static std::optional<bool> compare(std::string_view op, T a, T b) {
    if (op == "<" || op == ">=") return op == "<" ? a < b : a >= b;
    if (op == ">" || op == "<=") return op == ">" ? a > b : a <= b;
    if (op == "==" || op == "!=") return (a == b) == (op == "==");
    return std::nullopt;
  }

  static Number real_operation(std::string_view op, double a, double b) {
    if (const auto result = compare(op, a, b)) return Number::of_bool(*result);
    if (op == "min" || op == "max")
      return Number::of_real(std::isnan(b) ? b : op == "min" ? std::min(a, b) : std::max(a, b));
    return Number::of_real(op == "+" ? a + b : op == "-" ? a - b : op == "*" ? a * b : a / b);
  }

  static Number operation(std::string_view op, Kind kind, Number left, Number right) {
    if (kind == Kind::real) return real_operation(op, left.as_real(), right.as_real());
    const Wide a = wide(left, kind);
    const Wide b = wide(right, kind);
    if (const auto result = compare(op, a, b)) return Number::of_bool(*result);
    if (op == "min" || op == "max") return narrow(op == "min" ? std::min(a, b) : std::max(a, b), kind);
    if (op == "<<" || op == ">>") {
      if (right.bits > 63) throw Refusal{"shift"};
      return narrow(op == "<<" ? a * (Wide{1} << b) : a >> b, kind);
    }
    if (op == "&" || op == "|" || op == "^")
      return narrow(op == "&" ? a & b : op == "|" ? a | b : a ^ b, kind);
    if (op == "+" || op == "-") return narrow(op == "+" ? a + b : a - b, kind);
    if (op == "*") return narrow(kind == Kind::integer ? a * b : Wide{left.bits * right.bits}, kind);
    if (b == 0) throw Refusal{"by zero"};
    if (op == "/" || op == "%") return narrow(op == "/" ? a / b : a % b, kind);
    return narrow(a / b + (a % b != 0 && (a < 0) == (b < 0) ? 1 : 0), kind);
  }

  static Made join(const std::string& op, const Made& a, const Made& b) {
    const bool shifts = op == "<<" || op == ">>";
    const Kind kind = std::max({a.kind, shifts ? a.kind : b.kind, Kind::integer});
    const bool on_booleans =
        a.kind == Kind::boolean && b.kind == Kind::boolean && (op == "&" || op == "|" || op == "^");
    const Kind result = compare(op, 0, 0).has_value() || on_booleans ? Kind::boolean : kind;
    return {op.size() > 2 ? fmt::format("{}({}, {})", op, a.text, b.text)
                          : fmt::format("({} {} {})", a.text, op, b.text),
            result, [=, first = a.at, second = b.at](Point& point) {
              const Number left = first(point);
              return Number{result, operation(op, kind, left, second(point)).bits};
            }};
  }

  static Made cast(Scalar scalar, const Made& a) {
    return {fmt::format("{}({})", name_of(scalar), a.text), kind_of(scalar), [=, inner = a.at](Point& point) {
              const Number value = inner(point);
              return visit_scalar(scalar, [&]<class T>(T) -> Number {
                if constexpr (std::is_integral_v<T>) {
                  if (value.kind != Kind::real)
                    return {kind_of(scalar), static_cast<uint64_t>(static_cast<T>(value.bits))};
                  const long double whole = std::trunc(value.as_real());
                  if (!(whole >= std::numeric_limits<T>::min() && whole <= std::numeric_limits<T>::max()))
                    throw Refusal{"does not fit"};
                  return {kind_of(scalar), static_cast<uint64_t>(static_cast<T>(whole))};
                } else {
                  const long double exact = value.kind == Kind::real
                                                ? value.as_real()
                                                : static_cast<long double>(wide(value, value.kind));
                  return Number::of_real(static_cast<T>(exact));
                }
              });
            }};
  }

  Made literal(int64_t low, int64_t high) {
    const int64_t value = between(low, high);
    return fixed(fmt::format("({})", value), Number::of_long(value));
  }

  Made position() {
    const auto columns = static_cast<int64_t>(shape_[1]);
    const auto made = [](std::string name, auto value) {
      return Made{std::move(name), Kind::integer,
                  [=](Point& point) { return Number::of_long(value(point)); }};
    };
    if (open_ > 0 && between(0, 1) == 0) {
      const int64_t k = between(0, open_ - 1);
      return made(fmt::format("k{}", k), [=](Point& point) { return point.variables[k]; });
    }
    switch (indexed_ ? between(0, 5) : 0) {
      case 0: return fixed("t", Number::of_long(3));
      case 1: return made("i0", [=](Point& point) { return point.i / columns; });
      case 2: return made("i1", [=](Point& point) { return point.i % columns; });
      case 3: return made("lane", [](Point& point) { return point.lane; });
      default: return made("i", [](Point& point) { return point.i; });
    }
  }

  Made leaf() {
    switch (between(0, 15)) {
      case 0: return fixed("0.25", Number::of_real(0.25));
      case 1: return fixed("-1e3", Number::of_real(-1000));
      case 2:
        return one_of({fixed("0x7ffffffffffffc00", Number::of_long(INT64_MAX - 1023)),
                       fixed("true", Number::of_bool(true)),
                       fixed("0xfffffffffffffff0", Number::of_ulong(UINT64_MAX - 15)),
                       fixed("inf", Number::of_real(HUGE_VAL)),
                       fixed("(-9223372036854775808)", Number::of_long(INT64_MIN))});
      case 3:
      case 4:
      case 5: return literal(-3, 9);
      case 6:
      case 7:
      case 8: return element(std::nullopt);
      default: return position();
    }
  }

  Made element(std::optional<Made> index) {
    const World::Memory& memory = world_.memory[between(0, 4)];
    const Type type = memory.symbol.type;
    const std::byte* data = memory.now.data();
    const size_t count = shape_.count();
    const bool picks_lane = type.width() > 1 && !indexed_;
    if (!index && !indexed_) index = literal(0, 9);
    return {memory.symbol.name + (index ? "[" + index->text + "]" : "") + (picks_lane ? ".x" : ""),
            kind_of(type.scalar()), [=](Point& point) {
              const uint64_t at = index ? index->at(point).bits : point.i;
              if (at >= count) throw Refusal{"out of range"};
              return load_value(type.scalar(),
                                data + at * type.size() + (type.width() > 1 && !picks_lane ? point.lane : 0));
            }};
  }

  Made integer(int depth) {
    const Made made = any(depth);
    return made.kind == Kind::real ? cast(Scalar::i64, made) : made;
  }

  Made choice(int depth) {
    const Made condition = between(0, 1) == 0 ? any(depth) : comparison(depth);
    const Made yes = any(depth);
    const Made no = any(depth);
    const Kind kind = std::max(yes.kind, no.kind);
    return {between(0, 1) == 0 ? fmt::format("({} ? {} : {})", condition.text, yes.text, no.text)
                               : fmt::format("({} if {} else {})", yes.text, condition.text, no.text),
            kind, [=, test = condition.at, a = yes.at, b = no.at](Point& point) {
              return as(test(point).is_true() ? a(point) : b(point), kind);
            }};
  }

  Made logic(int depth) {
    const bool both = between(0, 1) == 0;
    const Made a = comparison(depth);
    const Made b = any(depth);
    return {fmt::format("({} {} not {})", a.text, both ? "and" : "or", b.text), Kind::boolean,
            [=, x = a.at, y = b.at](Point& point) {
              return Number::of_bool(x(point).is_true() == both ? !y(point).is_true() : !both);
            }};
  }

  Made comparison(int depth) { return pair({"<", "<=", ">", ">=", "==", "!="}, &FormulaMaker::any, depth); }

  Made pair(std::initializer_list<const char*> ops, Made (FormulaMaker::*operand)(int), int depth) {
    const Made a = (this->*operand)(depth);
    const Made b = (this->*operand)(depth);
    return join(one_of(ops), a, b);
  }

  Made function(int depth) {
    const Made a = any(depth);
    const std::string name =
        one_of({"-", "abs", "floor", "ceil", "round", "sqrt", "isnan", exact_ ? "isinf" : "sin"});
    const bool keeps_kind = name == "-" || name == "abs";
    const Kind kind = keeps_kind       ? std::max(a.kind, Kind::integer)
                      : name[0] == 'i' ? Kind::boolean
                                       : Kind::real;
    return {fmt::format("({}({}))", name, a.text), kind, [=, inner = a.at](Point& point) {
              const Number value = inner(point);
              const double x = value.as_real();
              if (kind == Kind::boolean)
                return Number::of_bool(name == "isnan" ? std::isnan(x) : std::isinf(x));
              if (kind != Kind::real)
                return narrow(name == "-" || x < 0 ? -wide(value, kind) : wide(value, kind), kind);
              if (keeps_kind) return Number::of_real(name == "-" ? -x : std::fabs(x));
              if (name[0] == 's') return Number::of_real(name == "sin" ? std::sin(x) : std::sqrt(x));
              return Number::of_real(name == "floor"  ? std::floor(x)
                                     : name == "ceil" ? std::ceil(x)
                                                      : std::round(x));
            }};
  }

  /// Few enough terms that every order of evaluation adds them from the left.
  Made generator(int depth) {
    const std::string name = one_of({"sum", "min", "max", "count", "all"});
    const Made start = between(0, 1) == 0 ? literal(-2, 1) : join("%", position(), literal(2, 3));
    const Made stop = between(0, 1) == 0 ? literal(2, 5) : join("%", position(), literal(5, 7));
    const int64_t k = open_++;
    const Made filter = between(0, 2) == 0 ? comparison(0) : fixed("true", Number::of_bool(true));
    Made term = any(depth);
    --open_;
    const bool tests = name == "count" || name == "all";
    // Whether a partial sum of longs overflows depends on the order.
    if (name == "sum" && term.kind == Kind::integer) term = cast(Scalar::i32, term);
    const Kind kind = name == "all" ? Kind::boolean
                      : tests       ? Kind::integer
                                    : std::max(term.kind, Kind::integer);
    return {fmt::format("{}({} for k{} in range({}, {}) if {})", name, term.text, k, start.text, stop.text,
                        filter.text),
            kind, [=](Point& point) {
              std::optional<Number> total;
              if (name != "min" && name != "max") total = Number{kind, name == "all" ? 1U : 0U};
              point.variables.resize(k + 1);
              for (int64_t at = start.at(point).as_long(), end = stop.at(point).as_long(); at < end; ++at) {
                point.variables[k] = at;
                if (!filter.at(point).is_true()) continue;
                const Number next = tests ? Number::of_bool(term.at(point).is_true()) : term.at(point);
                const std::string op = name == "all" ? "&" : name == "min" || name == "max" ? name : "+";
                total = total ? operation(op, std::max(kind, Kind::integer), *total, next) : next;
              }
              if (!total) throw Refusal{"nothing"};
              return Number{kind, total->bits};
            }};
  }

  Made any(int depth) {
    if (depth-- <= 0) return leaf();
    switch (between(0, 15)) {
      case 0: return leaf();
      case 1: return comparison(depth);
      case 2:
      case 3: return choice(depth);
      case 4: return logic(depth);
      case 5: return cast(static_cast<Scalar>(between(0, 10)), any(depth));
      case 6: return function(depth);
      case 7: return pair({"%", "&", "|", "^", "ceil_div"}, &FormulaMaker::integer, depth);
      case 8: {
        const Made amount = between(0, 3) == 0 ? position() : literal(0, 40);
        const Made shifted = integer(depth);
        return join(one_of({"<<", ">>"}), shifted, amount);
      }
      case 9: {
        const Made index = integer(depth);
        return element(between(0, 1) == 0 ? index : join("&", index, literal(9, 31)));
      }
      case 10: return generator(depth);
      default: return pair({"+", "-", "*", "/", "+", "-", "min", "max"}, &FormulaMaker::any, depth);
    }
  }

  World& world_;
  Shape shape_;
  std::mt19937_64 random_;
  bool exact_;
  bool indexed_ = true;
  /// The generators around the part that is being made.
  int64_t open_ = 0;
};

/// The same bits, or two NaNs.
inline bool same_value(Number a, Number b) {
  return a == b || (a.kind == b.kind && std::isnan(a.as_real()) && std::isnan(b.as_real()));
}

}  // namespace clpipe::core::test
