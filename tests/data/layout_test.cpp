#include <algorithm>
#include <array>
#include <limits>
#include <random>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "data/convert.hpp"
#include "data/nan_payloads.hpp"
#include "data/region.hpp"
#include "data/type.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {
namespace {

using Bytes = std::vector<std::byte>;

Type type_named(std::string_view name) { return Type::builtin(name).value(); }

/// The value after a trip through `scalar`, or "misfit".
std::string stored_as(Scalar scalar, Number value) {
  std::array<std::byte, 8> bytes{};
  return store_value(value, scalar, bytes.data()) ? to_string(load_value(scalar, bytes.data())) : "misfit";
}

TEST_CASE("a value is stored only if it fits") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::tuple<Scalar, Number, const char*> examples[] = {
      {Scalar::u8, Number::of_long(255), "255"},
      {Scalar::u8, Number::of_long(256), "misfit"},
      {Scalar::u64, Number::of_long(-1), "misfit"},
      {Scalar::i8, Number::of_long(-128), "-128"},
      {Scalar::i64, Number::of_ulong(uint64_t{1} << 63), "misfit"},
      {Scalar::i32, Number::of_real(1e6), "1000000"},
      {Scalar::i32, Number::of_real(2.5), "misfit"},
      {Scalar::i32, Number::of_real(plain_nan), "misfit"},
      {Scalar::i64, Number::of_real(0x1p63), "misfit"},
      {Scalar::i64, Number::of_real(-0x1p63), "-9223372036854775808"},
      {Scalar::u64, Number::of_real(0x1p64), "misfit"},
      {Scalar::f32, Number::of_real(1e300), "misfit"},
      {Scalar::f32, Number::of_real(-infinity), "-inf"},
      {Scalar::f32, Number::of_long(16'777'217), "16777216"},
      {Scalar::f16, Number::of_real(65519), "65504"},
      {Scalar::f16, Number::of_long(65520), "misfit"},
      // Just past a tie, which a rounding to float would land on.
      {Scalar::f16, Number::of_real(2049 + 0x1p-30), "2050"},
  };
  for (const auto& [scalar, value, result] : examples) {
    CAPTURE(name_of(scalar), to_string(value));
    CHECK(stored_as(scalar, value) == result);
  }
}

TEST_CASE("a block of values is strided, and stops at its first misfit") {
  const uint64_t values[] = {1, 2, 300, 400};
  Bytes bytes(8, std::byte{9});
  CHECK(store_values(Kind::integer, values, 4, Scalar::u8, bytes.data(), 2) == 2);
  CHECK(Bytes(bytes.begin(), bytes.begin() + 4) ==
        Bytes{std::byte{1}, std::byte{9}, std::byte{2}, std::byte{9}});
}

TEST_CASE("only expected values keep the mark of a spelled nan") {
  std::array<std::byte, 8> bytes{};
  for (const Scalar scalar : {Scalar::f16, Scalar::f32, Scalar::f64}) {
    for (const Purpose purpose : {Purpose::memory, Purpose::expected}) {
      REQUIRE(store_value(Number::of_real(spelled_nan), scalar, bytes.data(), purpose));
      CHECK(load_value(scalar, bytes.data()).bits ==
            (purpose == Purpose::memory ? plain_nan_bits : spelled_nan_bits));
    }
  }
}

TEST_CASE("types have OpenCL C's names and layout") {
  CHECK(type_named("uint8") == Type(Scalar::u32, 8));
  CHECK(type_named("uint8_t") == Type(Scalar::u8));
  CHECK(type_named("unsigned long") == Type(Scalar::u64));
  CHECK(type_named("float16").size() == 64);
  CHECK(!Type::builtin("float5"));
  CHECK(type_named("short3").size() == 8);
  CHECK(type_named("short3").has_padding());

  const Type inner = Type::make_struct("Inner", {{"tag", Scalar::i8}, {"weight", Scalar::f64}});
  const Type outer = Type::make_struct(
      "Outer",
      {{"id", Scalar::i32}, {"pos", type_named("float3")}, {"parts", inner, 2}, {"end", Scalar::u8}});
  std::string layout;
  for (const Slot& slot : outer.slots()) layout += slot.path + "@" + std::to_string(slot.offset) + " ";
  CHECK(layout ==
        ".id@0 .pos.x@16 .pos.y@20 .pos.z@24 .parts[0].tag@32 .parts[0].weight@40 .parts[1].tag@48 "
        ".parts[1].weight@56 .end@64 ");
  CHECK(outer.size() == 80);
  CHECK(inner == Type::make_struct("Other", inner.fields()));
  CHECK(inner != outer);
  CHECK(error_of([] { Type::make_struct("Big", {{"a", Scalar::f64, size_t{1} << 62}}); }) ==
        "struct Big is larger than the limit of 1 MiB");
}

TEST_CASE("a shape's size is checked for overflow") {
  CHECK(Shape{3, 4}.checked_bytes(8) == 96);
  CHECK(Shape{0, 4}.checked_bytes(8) == 0);
  CHECK(!Shape{size_t{1} << 40, size_t{1} << 40}.checked_bytes(1));
  CHECK(Shape{3, 4}.coordinates(6) == "[1, 2]");
}

/// A random box within `shape`, and its flat indices found by looking at every element.
std::pair<Region, std::vector<size_t>> random_box(std::mt19937& random, const Shape& shape) {
  Region box = Region::whole(shape);
  std::array<size_t, max_rank> low{};
  for (size_t axis = 0; axis < shape.rank; ++axis) {
    low[axis] = random() % 2 == 0 ? 0 : random() % shape[axis];
    box.shape.extents[axis] =
        shape[axis] - low[axis] - (random() % 2 == 0 ? 0 : random() % (shape[axis] - low[axis]));
    box.first += low[axis] * shape.stride(axis);
  }
  std::vector<size_t> indices;
  for (size_t index = 0; index < shape.count(); ++index) {
    bool inside = true;
    for (size_t axis = 0; axis < shape.rank; ++axis) {
      inside = inside && index / shape.stride(axis) % shape[axis] - low[axis] < box.shape[axis];
    }
    if (inside) indices.push_back(index);
  }
  return {box, indices};
}

TEST_CASE("regions agree with a list of their elements") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Shape shape;
    for (size_t rank = 1 + random() % 4; rank > 0; --rank) shape.push_back(1 + random() % 4);
    const auto [region, indices] = random_box(random, shape);
    const auto [other, other_indices] = random_box(random, shape);
    std::vector<size_t> visited;
    region.for_each_run({0, region.count()}, 3, [&](Run run, size_t position) {
      REQUIRE((position == visited.size() && run.count <= 3));
      for (size_t k = 0; k < run.count; ++k) visited.push_back(run.first + k * run.stride);
    });
    REQUIRE(visited == indices);
    REQUIRE(region.span() == Range{indices.front(), indices.back() + 1});
    REQUIRE(region.is_contiguous() == (indices.back() - indices.front() + 1 == indices.size()));
    REQUIRE(region.overlaps(other) == (std::ranges::find_first_of(indices, other_indices) != indices.end()));
  }
}

}  // namespace
}  // namespace clpipe::core
