#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "data/convert.hpp"
#include "data/nan_payloads.hpp"
#include "expr/formula.hpp"

namespace clpipe::core::test {

inline Expression parsed(const std::string& text) {
  return parse_expression(SourceText::standalone("e", text));
}

/// Names and memory for formulas. A read gives a copy in which all that was not asked for is rubbish.
class World : public Scope, public Context {
 public:
  struct Memory {
    BufferSymbol symbol;
    std::vector<std::byte> now;
    std::vector<std::byte> initial;
  };

  std::map<std::string, Symbol, std::less<>> symbols;
  std::map<std::string, Type, std::less<>> types;
  std::vector<Number> variables;
  std::vector<Memory> memory;
  /// `name[begin:end]`, for each read.
  std::vector<std::string> reads;
  std::set<std::string> warnings;

  void add_variable(const std::string& name, Number value) {
    symbols[name] = VariableSymbol{variables.size(), value.kind};
    variables.push_back(value);
  }

  /// `value` gets the place of each scalar among all of the buffer's.
  Memory& add_buffer(const std::string& name, const Type& type, const Shape& shape,
                     const std::function<Number(size_t)>& value) {
    const BufferSymbol symbol{memory.size(), name, type, shape};
    symbols[name] = symbol;
    std::vector<std::byte> bytes(shape.count() * type.size());
    for (size_t element = 0, place = 0; element < shape.count(); ++element) {
      for (const Slot& slot : type.slots()) {
        if (!store_value(value(place++), slot.scalar, &bytes[element * type.size() + slot.offset]))
          throw std::range_error(name);
      }
    }
    return memory.emplace_back(Memory{symbol, bytes, bytes});
  }

  Memory& add_list(const std::string& name, const Type& type, const Shape& shape,
                   const std::vector<double>& values) {
    return add_buffer(name, type, shape, [&](size_t place) { return Number::of_real(values.at(place)); });
  }

  Number value(const std::string& text) { return Formula(parsed(text), *this).evaluate(*this); }

  /// Every element's value for one lane.
  std::vector<Number> elements(const std::string& text, const ElementSpace& space, size_t lane = 0,
                               uint64_t draw = 0) {
    const ElementFormula formula(parsed(text), *this, space);
    const size_t count = space.shape.count();
    const ElementEvaluator evaluator(formula, *this, {0, count}, draw);
    std::vector<uint64_t> bits(count);
    Region::flat(0, count).for_each_run({0, count}, ElementEvaluator::block_size, [&](Run run, size_t at) {
      evaluator.evaluate(run, lane, lane, &bits[at]);
    });
    std::vector<Number> values;
    for (const uint64_t each : bits) values.push_back({formula.kind(), each});
    return values;
  }

  std::optional<Symbol> find(std::string_view name, const Location&) override {
    const auto found = symbols.find(name);
    return found == symbols.end() ? std::nullopt : std::optional(found->second);
  }
  std::optional<Type> find_type(std::string_view name, const Location&) override {
    const auto found = types.find(name);
    return found == types.end() ? Type::builtin(name) : found->second;
  }
  Number device_fact(std::string_view name, const Location&) override {
    return Number::of_long(static_cast<int64_t>(name.size()));
  }
  std::vector<std::string> names() const override {
    std::vector<std::string> all;
    for (const auto& each : symbols) all.push_back(each.first);
    for (const auto& each : types) all.push_back(each.first);
    return all;
  }
  void warn(const Location& where, std::string message, std::vector<std::string> notes) override {
    warnings.insert(Diagnostic{Severity::warning, where, std::move(message), std::move(notes)}.render());
  }

  Number variable(size_t slot, const Location&) override { return variables.at(slot); }
  const std::byte* read(BufferRef buffer, Range wanted) override {
    const Memory& from = memory.at(buffer.id);
    if (wanted.end > from.symbol.shape.count()) throw std::range_error("a read past the end");
    reads.push_back(fmt::format("{}[{}:{}]", from.symbol.name, wanted.begin, wanted.end));
    const std::vector<std::byte>& bytes = buffer.initial ? from.initial : from.now;
    if (wanted.size() == from.symbol.shape.count()) return bytes.data();
    const Range range = wanted.scaled(from.symbol.type.size());
    std::vector<std::byte>& copy = copies_.emplace_back(bytes.size(), std::byte{0x5a});
    std::copy_n(bytes.data() + range.begin, range.size(), copy.data() + range.begin);
    return copy.data();
  }

  /// Drops what earlier evaluations left.
  void forget() {
    copies_.clear();
    reads.clear();
    warnings.clear();
  }

 private:
  std::vector<std::vector<std::byte>> copies_;
};

/// A little of everything.
inline World small_world() {
  World world;
  world.symbols["n"] = Number::of_long(6);
  world.symbols["steps"] = Number::of_long(8);
  world.symbols["input"] = TextSymbol{"photo.png", "/data"};
  world.add_variable("t", Number::of_long(2));
  world.add_variable("zero", Number::of_long(0));
  const Type body = Type::make_struct(
      "Body", {{"pos", Type(Scalar::f32, 3)}, {"mass", Scalar::f64}, {"links", Scalar::i32, 2}});
  world.types = {{"Real", Scalar::f32}, {"Body", body}};
  const auto counting = [](size_t place) { return Number::of_long(static_cast<int64_t>(place)); };
  world.add_buffer("a", Scalar::i32, {6}, counting);
  world.add_buffer("m", Scalar::f32, {2, 3}, counting);
  world.add_buffer("v", Type(Scalar::u8, 4), {6}, counting);
  world.add_buffer("p", body, {6}, counting);
  world.add_buffer("none", Scalar::f32, {0}, counting);
  world.add_buffer("big", Scalar::i32, {100}, counting);
  world.add_list("x", Scalar::f32, {4}, {0.1, plain_nan, -3, poison_nan});
  const std::vector<std::byte> before = world.add_list("s", Scalar::i16, {6}, {9, 8, 7, -6, 5, 4}).now;
  world.memory.pop_back();
  world.add_list("s", Scalar::i16, {6}, {3, -1, 2, 2, 300, -200}).initial = before;
  return world;
}

/// The Error that `action` throws, or one that says it threw none.
inline Diagnostic error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.diagnostic();
  }
  return {.message = "no error"};
}

}  // namespace clpipe::core::test
