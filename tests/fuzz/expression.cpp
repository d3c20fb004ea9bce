#include <algorithm>
#include <array>
#include <vector>

#include "expr/formula.hpp"
#include "fuzz/targets.hpp"

namespace clpipe::core {
namespace {

/// A few names of every sort. Each buffer has an allocation of its exact size, so that ASan sees an overrun.
class SmallWorld final : public Scope, public Context {
 public:
  SmallWorld() {
    const Type body =
        Type::make_struct("Body", {{"pos", Type(Scalar::f32, 3)}, {"links", Type(Scalar::i32), 2}});
    buffers_ = {{0, "a", Type(Scalar::f32), Shape{6}},   {1, "b", Type(Scalar::i32), Shape{2, 3}},
                {2, "v", Type(Scalar::u8, 4), Shape{6}}, {3, "p", body, Shape{6}},
                {4, "u", Type(Scalar::u64), Shape{6}},   {5, "e", Type(Scalar::f16), Shape{0}}};
    for (const BufferSymbol& buffer : buffers_) {
      std::vector<std::byte>& bytes = contents_.emplace_back(buffer.shape.count() * buffer.type.size());
      for (size_t k = 0; k < bytes.size(); k += 4) bytes[k] = static_cast<std::byte>(k / 4);
    }
  }

  std::optional<Symbol> find(std::string_view name, const Location&) override {
    if (name == "n" || name == "seed") return Number::of_long(3);
    if (name == "x") return Number::of_real(0.5);
    if (name == "t") return VariableSymbol{0, Kind::integer};
    if (name == "path") return TextSymbol{"in.npy", {}};
    const auto found = std::ranges::find(buffers_, name, &BufferSymbol::name);
    return found == buffers_.end() ? std::nullopt : std::optional<Symbol>(*found);
  }
  std::optional<Type> find_type(std::string_view name, const Location&) override {
    return name == "Body" ? buffers_[3].type : Type::builtin(name);
  }
  Number device_fact(std::string_view, const Location&) override { return Number::of_long(64); }
  std::vector<std::string> names() const override { return {"a", "b", "path", "Body"}; }
  void warn(const Location&, std::string, std::vector<std::string>) override {}
  Number variable(size_t, const Location&) override { return Number::of_long(2); }
  const std::byte* read(BufferRef buffer, Range elements) override {
    expect(elements.end <= buffers_.at(buffer.id).shape.count(), "a formula asks for elements past the end");
    return contents_[buffer.id].data();
  }

 private:
  std::vector<BufferSymbol> buffers_;
  std::vector<std::vector<std::byte>> contents_;
};

/// A reduction over a long range is slow by right, so only short ones, and a few of them, are tried.
bool is_quick(const Expression& expression, int& ranges) {
  const auto is_small = [](const Expression& bound) {
    return bound.is_name("n") || bound.is_name("t") ||
           (bound.form == Expression::Form::literal && bound.value.as_real() > -9 &&
            bound.value.as_real() < 9);
  };
  if (expression.is_call("range") && (++ranges > 3 || !std::ranges::all_of(expression.operands, is_small)))
    return false;
  return std::ranges::all_of(expression.operands,
                             [&](const Expression& each) { return is_quick(each, ranges); });
}

void evaluate_every_way(const Expression& expression, SmallWorld& world, Diagnostics& diagnostics) {
  diagnostics.attempt([&] {
    const Formula formula(expression, world);
    diagnostics.attempt([&] { formula.judge(world, true); });
    const Number value = formula.used_as(Scalar::f32, world).evaluate(world);
    expect(!formula.constant() || to_string(*formula.constant()) == to_string(value),
           "folding changes a value");
  });
  for (const size_t lanes : {1, 4}) {
    diagnostics.attempt([&] {
      const ElementFormula formula(expression, world, {"a", Shape{2, 3}, lanes});
      std::array<uint64_t, 6> values{};
      ElementEvaluator(formula, world, {0, 6}, 0)
          .evaluate({.first = 0, .count = 6}, lanes - 1, lanes - 1, values.data());
    });
  }
  diagnostics.attempt([&] {
    const RegionFormula formula(expression, world);
    formula.read(world, formula.evaluate(world));
  });
  diagnostics.attempt([&] { RangeFormula(expression, world).evaluate(world); });
}

}  // namespace

void fuzz_expression(std::string_view input) {
  static SmallWorld world;
  const SourceText source = SourceText::standalone("input", std::string(input));
  Diagnostics diagnostics;
  int ranges = 0;
  diagnostics.attempt([&] {
    if (input.find('$') == std::string_view::npos) {
      const Expression expression = parse_expression(source);
      if (is_quick(expression, ranges)) evaluate_every_way(expression, world, diagnostics);
      return;
    }
    const Template text = parse_template(source);
    const auto is_slow = [&](const Template::Piece& piece) {
      return piece.value && !is_quick(*piece.value, ranges);
    };
    if (std::ranges::none_of(text.pieces, is_slow))
      TextFormula(text, world, TextFormula::Use::print).evaluate(world);
  });
  check_messages(diagnostics);
}

}  // namespace clpipe::core
