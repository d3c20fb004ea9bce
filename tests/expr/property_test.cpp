#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/text.hpp"
#include "expr/random.hpp"
#include "expr/reference.hpp"
#include "support/catch.hpp"

namespace clpipe::core::test {
namespace {

/// The reference's values for a run, up to the first that it refuses.
struct Wanted {
  std::vector<Number> values;
  std::string refusal;
};

Wanted reference_values(const FormulaMaker::Made& made, Run run, size_t lane) {
  Wanted wanted;
  try {
    for (size_t k = 0; k < run.count; ++k) {
      FormulaMaker::Point point{static_cast<int64_t>(run.first + k * run.stride), static_cast<int64_t>(lane)};
      wanted.values.push_back(made.at(point));
    }
  } catch (const Refusal& refusal) {
    wanted.refusal = refusal.words;
  }
  return wanted;
}

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Number with_threads(World& world, const std::string& text, const char* threads) {
  setenv("CLPIPE_THREADS", threads, 1);
  const Number value = world.value(text);
  unsetenv("CLPIPE_THREADS");
  return value;
}

std::vector<double> draws(const std::string& text, size_t count, Scalar target = Scalar::f64) {
  std::vector<double> values;
  for (const Number value : World().elements(text, {"a", {count}, 1, target, 1}))
    values.push_back(value.as_real());
  return values;
}

TEST_CASE("blocks give the reference's values, and its first error") {
  const auto shape = GENERATE(Shape{40, 3}, Shape{5, 31});
  World world;
  FormulaMaker maker(world, shape, shape[0]);
  size_t refused = 0;
  for (size_t round = 0; round < 4000; ++round) {
    const auto made = maker.make(1 + static_cast<int>(round % 4));
    const Run run = round % 5 == 0 ? Run{2, 3, 30} : Run{round % 3, 1, shape.count() - 2};
    const size_t lane = round % 7 % 3;
    INFO(made.text << " from " << run.first << " by " << run.stride << ", lane " << lane);
    const Wanted wanted = reference_values(made, run, lane);
    const ElementFormula formula(parsed(made.text), world,
                                 {"out", shape, 3, round % 2 == 0 ? Scalar::f64 : Scalar::i64});
    REQUIRE(formula.kind() == made.kind);
    std::vector<uint64_t> bits(run.count);
    const ElementEvaluator evaluator(formula, world,
                                     {run.first, run.first + (run.count - 1) * run.stride + 1}, 0);
    const Diagnostic error = error_of([&] { evaluator.evaluate(run, lane, lane, bits.data()); });
    INFO(error.render());
    REQUIRE(mentions(error.message, wanted.refusal.empty() ? "no error" : wanted.refusal));
    if (!wanted.refusal.empty() && !formula.is_uniform() && mentions(join(error.notes, ""), "at i")) {
      REQUIRE(mentions(error.notes.back(),
                       fmt::format("at i = {} ", run.first + wanted.values.size() * run.stride)));
      ++refused;
    }
    size_t agreed = 0;
    while (agreed < wanted.values.size() && same_value(wanted.values[agreed], {made.kind, bits[agreed]}))
      ++agreed;
    REQUIRE(agreed == wanted.values.size());
    world.forget();
  }
  CHECK(refused > 200);
  CHECK(refused < 2000);
}

TEST_CASE("one value is the reference's, or its error") {
  World world;
  FormulaMaker maker(world, {4, 8}, 3);
  for (int round = 0; round < 6000; ++round) {
    const auto made = maker.make(1 + round % 4, false);
    INFO(made.text);
    const Wanted wanted = reference_values(made, {0, 1, 1}, 0);
    const Formula formula(parsed(made.text), world);
    if (wanted.refusal.empty()) {
      REQUIRE(same_value(formula.evaluate(world), wanted.values[0]));
      const Verdict verdict = formula.judge(world, true);
      REQUIRE((verdict.met_nan || verdict.holds == wanted.values[0].is_true()));
    } else {
      REQUIRE(mentions(error_of([&] { formula.evaluate(world); }).message, wanted.refusal));
    }
    world.forget();
  }
}

TEST_CASE("reductions do not depend on the thread count") {
  World world;
  const size_t rows = 700;
  const size_t columns = 431;
  world.add_buffer("a", Scalar::f64, {rows, columns},
                   [](size_t k) { return Number::of_real(1.0 / (1 + k % 1013)); });
  long double whole = 0;
  long double inner = 0;
  for (size_t k = 0; k < rows * columns; ++k) {
    whole += 1.0 / (1 + k % 1013);
    inner += k % columns != 0 ? 1.0 / (1 + k % 1013) : 0;
  }
  for (const auto& [text, exact] : std::vector<std::pair<std::string, long double>>{
           {"sum(a)", whole},
           {"sum(a[:, 1:])", inner},
           {"sum(a * (i1 > 0))", inner},
           {"sum(a[k] for k in range(len(a)))", whole},
           {"sum(a[y, x] for y in range(700) for x in range(431) if x > 0)", inner},
           {"sum(sum(a[y, :]) for y in range(700))", whole},
           {"sum(a - mean(a) + 1)", rows * columns}}) {
    INFO(text);
    const Number one = with_threads(world, text, "1");
    CHECK(std::fabs(one.as_real() / exact - 1) < 1e-13);
    CHECK(with_threads(world, text, "2") == one);
    CHECK(with_threads(world, text, "7") == one);
  }
  const Diagnostic error = error_of([&] { with_threads(world, "sum(a + 1 / (i % 70000 - 69999))", "7"); });
  CHECK(error.notes == std::vector<std::string>{"at i = 69999 (coordinates [162, 177])"});
  unsetenv("CLPIPE_THREADS");
}

TEST_CASE("Philox gives its authors' known answers") {
  using Words = std::array<uint32_t, 4>;
  CHECK(philox({0, 0, 0, 0}, {0, 0}) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(philox({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}) == Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}) ==
        Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("the random functions give the vectors of docs/random.md") {
  std::ifstream page("docs/random.md");
  size_t rows = 0;
  for (std::string line; std::getline(page, line);) {
    std::erase(line, '`');
    std::vector<std::string> cells;
    for (const std::string_view cell : split(line, '|')) cells.emplace_back(trim(cell));
    if (cells.size() != 9 || !mentions(cells[1], "(")) continue;
    INFO(line);
    World world;
    const size_t element = std::stoull(cells[5]);
    const size_t place = std::stoull(cells[6]);
    const ElementFormula formula(parsed(cells[1]), world,
                                 {cells[3], {element + 1}, 4, Scalar::f64, std::stoull(cells[2])});
    Number value{formula.kind()};
    ElementEvaluator(formula, world, {element, element + 1}, std::stoull(cells[4]))
        .evaluate({element, 1, 1}, place, place, &value.bits);
    CHECK(to_string(value) == cells[7]);
    ++rows;
  }
  CHECK(rows == 12);
}

TEST_CASE("the random functions have their distributions") {
  const size_t count = 100'000;
  const auto share = [&](const std::vector<double>& values, double limit) {
    return static_cast<double>(std::ranges::count_if(values, [&](double x) { return x < limit; })) / count;
  };
  const auto normal = draws("normal(5, 2)", count);
  const auto uniform = draws("uniform(-3, 5)", count);
  const auto whole = draws("randint(-3, 5)", count);
  for (const double z : {-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0}) {
    CHECK(std::fabs(share(normal, 5 + 2 * z) - std::erfc(-z / std::sqrt(2)) / 2) < 0.005);
    CHECK(std::fabs(share(uniform, z) - (z + 3) / 8) < 0.005);
    CHECK(std::fabs(share(whole, z) - (z + 3) / 8) < 0.005);
  }
  CHECK(std::ranges::min(whole) == -3);
  CHECK(std::ranges::max(whole) == 4);
}

TEST_CASE("uniform stays below its high bound once it is stored") {
  CHECK(static_cast<double>(
            static_cast<Half>(std::ranges::max(draws("uniform(0, 1)", 50'000, Scalar::f16)))) < 1);
  CHECK(std::ranges::max(draws("half(uniform(0, 1))", 50'000)) < 1);
  CHECK(static_cast<float>(std::ranges::max(draws("uniform(1e7, 1e7 + 4)", 100, Scalar::f32))) == 1e7 + 3);
}

TEST_CASE("a draw does not depend on the branch, the block or the spelling of a conditional") {
  const auto plain = draws("uniform(0, 1)", 2000);
  const auto second = draws("0 * normal(0, 1) + uniform(0, 1)", 2000);
  const auto mixed = draws("uniform(0, 1) if i % 3 else uniform(0, 1)", 2000);
  for (size_t k = 0; k < plain.size(); ++k) REQUIRE(mixed[k] == (k % 3 != 0 ? plain : second)[k]);
  CHECK(plain != second);
  // A warning sends the first block through the scalar evaluator.
  CHECK(draws("normal(0, 1) + 0.0 * (i / 2)", 2000) == draws("normal(0, 1)", 2000));
}

}  // namespace
}  // namespace clpipe::core::test
