#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "expr/reference.hpp"
#include "offload/kernel_writer.hpp"
#include "offload/offloader.hpp"
#include "support/catch.hpp"
#include "support/chosen_device.hpp"
#include "verify/element_test.hpp"

namespace clpipe::core::test {
namespace {

using Bytes = std::vector<std::byte>;

/// Runs one task on the host and on the device.
class Rig : public OffloadSite {
 public:
  World world;
  /// How many tasks the device settled, and how many it handed back.
  size_t settled = 0;
  size_t handed_back = 0;

  explicit Rig(const char* offload_from = "1")
      : device_(open_test_device()),
        programs_(*device_, false),
        offloader_([&] {
          setenv("CLPIPE_OFFLOAD_FROM", offload_from, 1);
          return Offloader(*device_, programs_);
        }()),
        queue_(device_->make_queue(false)) {
    unsetenv("CLPIPE_OFFLOAD_FROM");
  }

  Context& context() override { return world; }
  Queue& queue() override { return *queue_; }
  Buffer& target() override { return *target_; }
  Buffer* input(BufferRef buffer) override {
    return inputs_.emplace_back(uploaded(world.memory[buffer.id].now)).get();
  }

  ElementFormula compile(const std::string& text, const Type& type, const Shape& shape) {
    return {parsed(text), world, {"out", shape, type.width(), type.scalar(), 0x1234'5678'9abc}};
  }

  /// The whole buffer with the task's elements set, or nothing if the host has an error, a warning or a NaN.
  std::optional<Bytes> on_host(const OffloadTask& task) {
    world.forget();
    Bytes bytes(task.formula.tree().frame.shape.count() * task.type.size());
    const size_t count = task.elements.size();
    std::vector<uint64_t> bits(count);
    bool plain = true;
    const Diagnostic error = error_of([&] {
      const ElementEvaluator evaluator(task.formula, world, task.elements, task.draw);
      for (const Slot& slot : task.type.slots()) {
        evaluator.evaluate({task.elements.begin, 1, count}, slot.lane, slot.lane, bits.data());
        std::byte* const to = &bytes[task.elements.begin * task.type.size() + slot.offset];
        plain = plain && store_values(task.formula.kind(), bits.data(), count, slot.scalar, to,
                                      task.type.size()) == count;
        for (const uint64_t each : bits)
          plain = plain && !std::isnan(Number{task.formula.kind(), each}.as_real());
      }
    });
    return plain && error.message == "no error" && world.warnings.empty() ? std::optional(bytes)
                                                                          : std::nullopt;
  }

  std::optional<Bytes> on_device(const OffloadTask& task) {
    Bytes bytes(task.formula.tree().frame.shape.count() * task.type.size());
    target_ = uploaded(bytes);
    if (!counted(offloader_.fill(task, *this))) return std::nullopt;
    const auto keep = [&](size_t at, std::span<const std::byte> chunk) {
      std::ranges::copy(chunk, &bytes[at]);
    };
    queue_->read(*target_, {0, bytes.size()}, 1, keep, nullptr);
    return bytes;
  }

  bool matches_on_device(const OffloadTask& task, const Bytes& actual, const Tolerance& tolerance) {
    target_ = uploaded(actual);
    return counted(offloader_.all_match(task, tolerance, *this));
  }

  /// The device must settle just what the host finds plain, and give the same bytes.
  void compare(const OffloadTask& task) {
    const bool agree = on_host(task) == on_device(task);
    REQUIRE(agree);
  }

 private:
  std::unique_ptr<Buffer> uploaded(const Bytes& bytes) {
    auto buffer = device_->make_buffer(bytes.size());
    const auto give = [&](size_t at, std::span<std::byte> chunk) {
      std::copy_n(&bytes[at], chunk.size(), chunk.data());
    };
    queue_->write(*buffer, {0, bytes.size()}, 1, give, nullptr);
    return buffer;
  }

  bool counted(bool was_settled) {
    ++(was_settled ? settled : handed_back);
    inputs_.clear();
    return was_settled;
  }

  std::unique_ptr<Device> device_;
  ProgramCache programs_;
  Offloader offloader_;
  std::unique_ptr<Queue> queue_;
  std::unique_ptr<Buffer> target_;
  std::vector<std::unique_ptr<Buffer>> inputs_;
};

/// One formula that is whichever of `parts` the variable `pick` names, so that they share a program.
std::string any_of(const std::vector<std::string>& parts) {
  std::string text;
  for (size_t k = 0; k + 1 < parts.size(); ++k) text += fmt::format("{} if pick == {} else ", parts[k], k);
  return text + parts.back();
}

/// Compares each of `parts` over all of a buffer, and over each of some pieces of it.
void compare_each(Rig& rig, const std::vector<std::string>& parts, const Type& type, const Shape& shape,
                  size_t piece) {
  const ElementFormula formula = rig.compile(any_of(parts), type, shape);
  const size_t pick = std::get<VariableSymbol>(rig.world.symbols.at("pick")).slot;
  for (size_t k = 0; k < parts.size(); ++k) {
    INFO(parts[k] << " as " << type.name());
    rig.world.variables[pick] = Number::of_long(static_cast<int64_t>(k));
    const size_t refusals = rig.handed_back;
    rig.compare({formula, type, {0, shape.count()}, k});
    for (size_t first = 0; first < shape.count() && rig.handed_back > refusals; first += piece) {
      CAPTURE(first);
      rig.compare({formula, type, {first, std::min(first + piece, shape.count())}, k});
    }
  }
}

/// Buffers `l`, `u` and `r`, of the values at which conversions and integer arithmetic change their ways.
void add_edges(World& world) {
  const std::vector<int64_t> longs = {
      0,         1,        -1, 2, -7, 63, 64, 255, -129, 65520, 1LL << 32, (1LL << 60) + (1LL << 36) + 1,
      INT64_MAX, INT64_MIN};
  const std::vector<double> reals = {-0.0,         0.49999999999999994,
                                     -2.5,         255.5,
                                     2049.0000001, 3e-8,
                                     1e-41,        5e-324,
                                     65519.9,      -0x1p31,
                                     0x1p63,       1e300,
                                     -HUGE_VAL,    plain_nan};
  world.add_buffer("l", Scalar::i64, {14}, [&](size_t k) { return Number::of_long(longs[k]); });
  world.add_buffer("u", Scalar::u64, {14}, [&](size_t k) { return Number::of_ulong(longs[k]); });
  world.add_list("r", Scalar::f64, {14}, reals);
  world.add_variable("pick", {});
}

TEST_CASE("random formulas give the host's bits, or are handed back") {
  const char* more = std::getenv("CLPIPE_TEST_PROGRAMS");
  const Shape shape{6, 25};
  Rig rig;
  FormulaMaker maker(rig.world, shape, 1, true);
  rig.world.add_variable("pick", {});
  for (int program = 0; program < (more != nullptr ? std::atoi(more) : 4); ++program) {
    const Type type(program % 2 == 0 ? Scalar::f64 : Scalar::i64, 3);
    std::vector<std::string> parts;
    while (parts.size() < 10) {
      const FormulaMaker::Made made = maker.make(3);
      const ElementFormula alone = rig.compile(made.text, type, shape);
      const auto kernel = write_kernel(alone.tree(), type, KernelJob::fill);
      // A part that is the same for all elements is the host's work, and an error in it hands the whole back.
      const auto is_plain = [](const FormulaKernel::Value& value) {
        return value.index() == 0 || std::get<1>(value)->known;
      };
      const bool has_its_kind = is_real(type.scalar()) ? made.kind == Kind::real : made.kind == Kind::integer;
      if (has_its_kind && kernel.value().values.size() <= 9 && std::ranges::all_of(kernel->values, is_plain))
        parts.push_back(made.text);
    }
    compare_each(rig, parts, type, shape, 7);
  }
  CHECK(rig.settled > 30);
  CHECK(rig.handed_back > 30);
}

TEST_CASE("operations agree at the edges of their types") {
  Rig rig;
  add_edges(rig.world);
  for (const char* buffer : {"l", "u"}) {
    std::vector<std::string> parts;
    for (const char* pattern :
         {"{} + {}", "{} - {}", "{} * {}", "{} / {}", "{} % {}", "{} ** {}", "{} << {}", "{} >> {}",
          "ceil_div({}, {})", "round_up({}, {})", "min({}, {})", "abs({}) ^ ~{}", "-{} < {}"}) {
      parts.push_back(
          fmt::format(fmt::runtime(pattern), fmt::format("{}[i0]", buffer), fmt::format("{}[i1]", buffer)));
    }
    compare_each(rig, parts, buffer[0] == 'l' ? Scalar::i64 : Scalar::u64, {14, 14}, 1);
  }
  compare_each(rig,
               {"r[i0] * r[i1] + r[i0]",
                "r[i0] / r[i1]",
                "max(r[i0], r[i1])",
                "sqrt(r[i0])",
                "round(r[i0])",
                "floor(r[i0]) - ceil(r[i1])",
                "r[i0] ** 2",
                "half(r[i0])",
                "float(r[i0])",
                "float(l[i0])",
                "float(u[i0])",
                "half(l[i0])",
                "u[i0]",
                "as_half(l[i0])",
                "as_float(u[i0])",
                "as_ushort(r[i0 % 13])",
                "as_int(r[i0 % 13])",
                "uchar(r[i0])",
                "ulong(r[i0])",
                "l[r[i0]]",
                "l[i0] / 2",
                "mean(r[k] for k in range(i0, i1, -2))"},
               Scalar::f64, {14, 14}, 1);
  CHECK(rig.settled > 1000);
  CHECK(rig.handed_back > 1000);
}

TEST_CASE("values must fit on the device as on the host") {
  Rig rig;
  add_edges(rig.world);
  for (const auto& [text, scalar] : std::vector<std::pair<std::string, Scalar>>{{"l", Scalar::u8},
                                                                                {"l", Scalar::u64},
                                                                                {"u", Scalar::i32},
                                                                                {"r", Scalar::i32},
                                                                                {"r", Scalar::f16},
                                                                                {"r", Scalar::f32}}) {
    compare_each(rig, {text}, scalar, {14}, 1);
  }
  CHECK(rig.settled > 30);
  CHECK(rig.handed_back > 30);
}

TEST_CASE("the random functions give the host's bits") {
  Rig rig;
  rig.world.add_variable("pick", {});
  compare_each(
      rig,
      {"uniform(-1, i + 0.1)", "normal(0.3, 1.7)", "half(uniform(1000, 1001))", "randint(-5, 1000)",
       "randint(0, 0xfffffffffffffff0) >> 11", "uniform(i, 500)", "normal(0, 500 - i)", "randint(i, 500)"},
      Type(Scalar::f64, 4), {1000}, 250);
  CHECK(rig.settled == 11);
}

TEST_CASE("a check passes on the device only where it does on the host") {
  const auto scalar = GENERATE(Scalar::f32, Scalar::f16, Scalar::i16);
  Rig rig;
  const ElementFormula formula = rig.compile("(i - 20) * 50", scalar, {41});
  const OffloadTask task{formula, scalar, {1, 40}};
  const Bytes expected = rig.on_host(task).value();
  std::mt19937 random(5);
  for (int round = 0; round < 300; ++round) {
    const Tolerance tolerance{
        .abs = round % 3 * 0.75, .rel = round % 5 == 0 ? 0.002 : 0, .ulp = round % 4 == 0 ? 2U : 0U};
    // One element is a few values away, has the other sign, or is all ones.
    Bytes actual = expected;
    const size_t element = round % 2 == 0 ? 20 : random() % 41;
    std::byte* const changed = &actual[element * size_of(scalar)];
    changed[0] ^= static_cast<std::byte>(random() % 4);
    if (round % 7 == 0) changed[size_of(scalar) - 1] ^= std::byte{0x80};
    if (round % 11 == 0) std::memset(changed, 0xff, size_of(scalar));
    const Number wanted = load_value(scalar, &expected[element * size_of(scalar)]);
    const bool passing =
        element == 0 || element == 40 || passes(load_value(scalar, changed), wanted, scalar, tolerance);
    CAPTURE(name_of(scalar), round);
    REQUIRE(rig.matches_on_device(task, actual, tolerance) == passing);
  }
  CHECK(rig.settled > 30);
  CHECK(rig.handed_back > 30);
}

TEST_CASE("what a device might round differently, and what is small, stays on the host") {
  Rig rig;
  add_edges(rig.world);
  for (const char* text :
       {"sin(i)", "1.5 ** i", "sum(r[:i])", "sorted(l)", "i + 1 / pick", "i + 1.0 * ((pick + 1) / 2)"}) {
    INFO(text);
    CHECK(!rig.on_device({rig.compile(text, Scalar::f64, {14}), Scalar::f64, {0, 14}}));
  }
  CHECK(rig.world.warnings.empty());
  Rig unforced("");
  CHECK(!unforced.on_device({unforced.compile("i", Scalar::f64, {5000}), Scalar::f64, {0, 5000}}));
}

TEST_CASE("formulas that differ only in their numbers share a kernel") {
  World world;
  const auto source = [&](int64_t n) {
    world.symbols["n"] = Number::of_long(n);
    const ElementFormula formula(parsed("(i0 * n + i1) % (n + 1) * 0.5"), world,
                                 {"out", {3, static_cast<size_t>(n)}});
    return write_kernel(formula.tree(), Scalar::f32, KernelJob::check).value().source;
  };
  CHECK(source(1) == source(1000));
}

}  // namespace
}  // namespace clpipe::core::test
