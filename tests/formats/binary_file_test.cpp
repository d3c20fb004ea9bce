#include <png.h>

#include <cmath>
#include <cstring>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/parallel.hpp"
#include "data/nan_payloads.hpp"
#include "formats/file_tools.hpp"
#include "support/catch.hpp"

namespace clpipe::core {
namespace {

using namespace std::string_literals;
using Random = std::mt19937_64;

Type random_type(Random& random, size_t depth = 0) {
  if (depth == 2 || random() % 4 != 0) {
    constexpr size_t widths[] = {1, 1, 1, 2, 3, 4, 8, 16};
    return {static_cast<Scalar>(random() % 11), widths[random() % 8]};
  }
  std::vector<Field> fields(1 + random() % 3);
  for (size_t k = 0; k < fields.size(); ++k) {
    fields[k] = {"f" + std::to_string(k), random_type(random, depth + 1)};
    if (random() % 3 == 0) fields[k].count = 1 + random() % 3;
  }
  return Type::make_struct("S", fields);
}

/// Random bits, with other bits in the padding, and what a file must give back for them.
std::pair<Bytes, Bytes> random_elements(Random& random, const Type& type, size_t count, bool keeps_payloads) {
  Bytes given(count * type.size());
  for (std::byte& each : given) each = static_cast<std::byte>(random());
  Bytes kept(given.size());
  for (size_t at = 0; at < given.size(); at += type.size()) {
    for (const Slot& slot : type.slots()) {
      std::byte* const value = &given[at + slot.offset];
      if (!keeps_payloads && std::isnan(load_value(slot.scalar, value).as_real())) {
        static_cast<void>(store_value(Number::of_real(plain_nan), slot.scalar, value));
      }
      std::memcpy(&kept[at + slot.offset], value, size_of(slot.scalar));
    }
  }
  return {given, kept};
}

TEST_CASE("every format gives back what was written") {
  const std::string name = GENERATE("a.npy", "a.bin", "a.PNG", "a.csv", "a.tsv", "a.txt");
  const FileFormat format = format_of(name);
  const Scratch scratch;
  for (uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    const bool png = format == FileFormat::png;
    const Type type =
        png ? Type(seed % 2 == 0 ? Scalar::u8 : Scalar::u16, 1 + random() % 4) : random_type(random);
    Shape shape;
    for (size_t rank = png ? 2 : 1 + random() % 4; rank > 0; --rank) {
      shape.push_back(!png && random() % 30 == 0 ? 0 : 1 + random() % 4);
    }
    CAPTURE(name, seed, type.name(), shape.to_string());
    const auto [given, kept] = random_elements(random, type, shape.count(), format != FileFormat::table);
    const std::string bytes = encoded(name, type, shape, given, 1 + random() % 7);
    REQUIRE(bytes == encoded(name, type, shape, kept));

    FileRequest request{scratch.write(name, bytes), format, type, shape};
    REQUIRE(elements_of(*open_data_file(request)) == kept);
    if (shape.count() == 0) continue;
    request.shape.reset();
    const auto file = open_data_file(request);
    REQUIRE(elements_of(*file) == kept);
    if (png || format == FileFormat::npy) REQUIRE(file->shape() == shape);
  }
}

TEST_CASE("threads read parts of a large file") {
  const std::string name = GENERATE("a.npy", "a.bin", "a.png");
  const Type type(Scalar::u16, GENERATE(3, 4));
  const Shape shape{150, 300};
  Random random(1);
  const auto [given, kept] = random_elements(random, type, shape.count(), true);
  const Scratch scratch;
  const auto file =
      open_data_file({scratch.write(name, encoded(name, type, shape, given, 40'000)), format_of(name), type});
  Bytes found(kept.size(), std::byte{1});
  const size_t cuts[] = {0, 1, 1, 30'001, shape.count()};
  parallel_for(4,
               [&](size_t k) { file->read({cuts[k], cuts[k + 1]}, found.data() + cuts[k] * type.size()); });
  CHECK((found == kept));
}

TEST_CASE("saved poison is still poison, also in another precision") {
  const Scratch scratch;
  for (const Scalar saved : {Scalar::f16, Scalar::f32, Scalar::f64}) {
    Bytes element(size_of(saved));
    REQUIRE(store_value(Number::of_real(poison_nan), saved, element.data()));
    const auto is_poison_as = [&](const std::string& name, Scalar read) {
      const auto file =
          open_data_file({scratch.write(name, encoded(name, saved, {1}, element)), format_of(name), read});
      return is_poison_nan(load_value(read, elements_of(*file).data()).as_real());
    };
    CHECK(is_poison_as("a.bin", saved));
    for (const Scalar read : {Scalar::f16, Scalar::f32, Scalar::f64}) CHECK(is_poison_as("a.npy", read));
  }
}

TEST_CASE("a raw file is read whole or in part") {
  const auto raw = [](FileRequest request) {
    request.type = Scalar::u16;
    return read_back("d.bin", "\1\0\2\0\3\0\4"s, request);
  };
  CHECK(raw({.count = 2}) == "ushort [2]: 1 2");
  CHECK(raw({.offset = 1}) == "ushort [3]: 512 768 1024");
  CHECK(raw({.offset = 7}) == "ushort [0]:");
  CHECK(raw({}) == "'d.bin' has 7 bytes, not a whole number of ushort elements (2 bytes each)");
  CHECK(raw({.offset = 8}) == "'d.bin' has 7 bytes, so offset 8 is past its end");
  CHECK(raw({.offset = 4, .count = 2}) ==
        "'d.bin' has 3 bytes after offset 4, too few for 2 elements of ushort (2 bytes each)");
  CHECK(raw({.count = uint64_t{1} << 63}).starts_with("'d.bin' has 7 bytes, too few"));
  CHECK(raw({.shape = Shape{3}}) ==
        "'d.bin' has 7 bytes, but shape [3] takes 3 elements of ushort (2 bytes each)");
  CHECK(raw({.shape = Shape{3}, .count = 2}).starts_with("'d.bin' is read with count 2, but shape [3]"));
  CHECK(read_back("d.npy", "", {.count = 1}) ==
        "'d.npy' is read whole: 'offset' and 'count' are for raw files");
  CHECK(error_of([] { open_data_file({"/", FileFormat::npy}); }) == "cannot read '/': it is a folder");
}

std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                bool fortran = false) {
  const std::string text = "{'descr': " + descr + ", 'fortran_order': " + (fortran ? "True" : "False") +
                           ", 'shape': " + shape + "}\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(text.size() % 256) + static_cast<char>(text.size() / 256) +
         text + data;
}

TEST_CASE("a .npy file's order, byte order and fields are followed") {
  const std::string six = "\1\2\3\4\5\6";
  CHECK(read_back("a.npy", npy("'|u1'", "(2L, 3L)", six, true)) == "uchar [2, 3]: 1 3 5 2 4 6");
  CHECK(read_back("a.npy", npy("'|u1'", "(2, 3)", six, true), {.type = type_named("float3")}) ==
        "float3 [2]: 1 3 5 2 4 6");
  CHECK(read_back("a.npy", npy("'>u2'", "()", "\1\2")) == "ushort [1]: 258");
  CHECK(read_back("a.npy", npy("'|b1'", "(6,)", six), {.shape = Shape{3, 2}}) == "uchar [3, 2]: 1 2 3 4 5 6");
  const std::string record = npy("[('a', '|u1'), ('', '|V1'), ('b', [('c', '>u2')], (2,))]", "(1,)", six);
  CHECK(read_back("a.npy", record) == "record [1]: 1 772 1286");
  const Type inner = Type::make_struct("Inner", {{"c", Scalar::f32}});
  CHECK(read_back("a.npy", record, {.type = Type::make_struct("S", {{"b", inner, 2}, {"a", Scalar::i64}})}) ==
        "S [1]: 772 1286 1");
  CHECK(read_back("a.npy", record, {.type = inner}) ==
        "'a.npy' holds the fields a, b, but Inner has the fields c");
  CHECK(read_back("a.npy", record, {.type = Type::make_struct("S", {{"b", inner, 3}, {"a", Scalar::i64}})}) ==
        "'a.npy' gives the field 'b' the shape [2], but its type is Inner[3]");
}

TEST_CASE("complex numbers fit a struct of two reals") {
  const std::string number = "\0\0\x80\x3f\0\0\0\x40"s;
  const auto as = [&](std::vector<Field> fields) {
    return read_back("a.npy", npy("'<c8'", "(1,)", number),
                     {.type = Type::make_struct("Z", std::move(fields))});
  };
  CHECK(as({{"real", Scalar::f32}, {"imag", Scalar::f32}}) == "Z [1]: 1 2");
  CHECK(as({{"i", Scalar::f64}, {"q", Scalar::f16}}) == "Z [1]: 1 2");
  CHECK(as({{"parts", Scalar::f64, 2}}) == "Z [1]: 1 2");
  CHECK(as({{"im", Scalar::f32}, {"re", Scalar::f32}}) == "Z [1]: 2 1");
  const std::string refusal =
      "'a.npy' holds complex numbers, which take 2 lanes or a struct of two reals, but Z has";
  CHECK(as({{"id", Scalar::i32}, {"mass", Scalar::f32}}).starts_with(refusal));
  CHECK(as({{"parts", Scalar::f32, 3}}).starts_with(refusal));
  const Type z = Type::make_struct("Z", {{"re", Scalar::f32}, {"im", Scalar::f32}});
  CHECK(read_back("a.npy", npy("[('z', '<c8', (2,))]", "(1,)", number + number),
                  {.type = Type::make_struct("S", {{"z", z, 2}})}) == "S [1]: 1 2 1 2");
}

TEST_CASE("a file in another format is not read as raw by accident") {
  const std::string long_row = join(std::vector<std::string>(30'000, "1.5e-3"), ",");
  const std::vector<std::pair<std::string, std::string>> table = {
      {npy("'<f4'", "(0,)", ""), "add 'format: npy'"},
      {encoded("a.png", Scalar::u8, {1, 1}, Bytes(1)), "add 'format: png'"},
      {"PK\3\4" + std::string(100'000, '\0') + "PK\5\6" + std::string(18, '\0'), "or unpack it"},
      {"1.5 2.5\n3.5 4.5\n", "add 'format: table'"},
      {"1,2\n", "add 'format: table'"},
      {"\xef\xbb\xbfx;y\r\n1,5;2\r\n3;4\r\n", "add 'format: table'"},
      {"# a comment that is much longer than the numbers\n1\n2\n", "add 'format: table'"},
      {long_row, "add 'format: table'"}};
  for (auto [bytes, cure] : table) {
    CAPTURE(bytes.substr(0, 20));
    bytes.resize((bytes.size() + 3) / 4 * 4, '\n');
    CHECK(read_back("a.bin", bytes, {.type = Scalar::f32}).ends_with(cure));
    CHECK(read_back("a.bin", bytes, {.type = Scalar::u8}).starts_with("uchar ["));
    CHECK(read_back("a.bin", bytes, {.type = Scalar::u32, .offset = 0}).starts_with("uint ["));
    CHECK(read_back("a.bin", bytes, {.type = Scalar::u32, .count = 1}).starts_with("uint [1]"));
    CHECK(read_back("a.bin", bytes, {.type = Scalar::u32, .is_format_stated = true}).starts_with("uint ["));
  }
}

TEST_CASE("raw values that happen to resemble another format are read") {
  for (const std::string& bytes :
       {"1 23"s, "12345678"s, "1 2 3 4\0"s, "PK\3\4...."s, "Chapter the first\n1\n2\n.."s}) {
    CAPTURE(bytes);
    CHECK(read_back("a.bin", bytes, {.type = Scalar::u32}).starts_with("uint ["));
  }
}

TEST_CASE("a .npy file that does not match is refused by name") {
  const std::string file = npy("'|i1'", "(2, 3)", "\1\2\3\4\xff\6");
  CHECK(read_back("a.npy", file, {.shape = Shape{3, 2}}) ==
        "'a.npy' has the shape [2, 3], but [3, 2] is needed");
  CHECK(read_back("a.npy", file, {.type = type_named("int2")}) ==
        "'a.npy' has the shape [2, 3], but int2 needs a last axis of 2 for its lanes");
  CHECK(read_back("a.npy", file, {.type = type_named("uchar3")}) ==
        "'a.npy' at [1].y: -1 does not fit uchar (whole numbers from 0 to 255)");
  CHECK(read_back("a.npy", file + "x") ==
        "'a.npy' is too long: its shape [2, 3] takes 6 bytes, and 7 follow its header");
  CHECK(read_back("a.npy", npy("'<f8'", "(1000000000000,)", "")).starts_with("'a.npy' is cut short"));
  CHECK(read_back("a.npy", npy("'<f8'", "(4294967296, 4294967296)", "")).starts_with("'a.npy' is cut short"));
  CHECK(read_back("a.npy", npy("[('a', '<f8', (1000000000,))]", "(0,)", "")) ==
        "'a.npy' has items larger than the limit of 1 MiB");
  CHECK(read_back("a.npy", npy("'|O'", "(0,)", "")) ==
        "'a.npy' holds values of NumPy's type '|O', which OpenCL lacks");
  CHECK(read_back("a.npy", npy("'|u1'", "(-1,)", "")).starts_with("'a.npy' has a damaged .npy header"));
  CHECK(read_back("a.npy", "PK\3\4") == "'a.npy' is a .npz archive, not a .npy file");
}

struct PngExample {
  int color;
  int depth;
  /// The one row of two pixels, packed.
  std::string row;
  bool transparent = false;
  int interlace = PNG_INTERLACE_NONE;
};

/// A PNG with a gamma that a viewer would apply.
std::string png_of(PngExample example) {
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp state, png_bytep bytes, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(state))->append(reinterpret_cast<char*>(bytes), size);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  png_set_IHDR(png, info, 2, 1, example.depth, example.color, example.interlace, 0, 0);
  png_set_gAMA(png, info, 0.3);
  const png_color palette[] = {{1, 2, 3}, {4, 5, 6}};
  const png_byte alpha = 9;
  if (example.color == PNG_COLOR_TYPE_PALETTE) png_set_PLTE(png, info, palette, 2);
  if (example.transparent) png_set_tRNS(png, info, &alpha, 1, nullptr);
  png_write_info(png, info);
  auto* row = reinterpret_cast<png_bytep>(example.row.data());
  png_write_image(png, &row);
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  return file;
}

TEST_CASE("a PNG gives its stored values, and channels are added but not dropped") {
  const auto read = [](const PngExample& example, const char* type = nullptr) {
    return read_back("a.png", png_of(example),
                     {.type = type != nullptr ? Type::builtin(type) : std::nullopt});
  };
  CHECK(read({PNG_COLOR_TYPE_GRAY, 2, "\x70"}) == "uchar [1, 2]: 85 255");
  CHECK(read({PNG_COLOR_TYPE_GRAY, 2, "\x70"}, "uchar2") == "uchar2 [1, 2]: 85 255 255 255");
  CHECK(read({PNG_COLOR_TYPE_GRAY, 16, "\1\2\3\4"}, "float4") ==
        "float4 [1, 2]: 258 258 258 65535 772 772 772 65535");
  CHECK(read({PNG_COLOR_TYPE_PALETTE, 1, "\x80"}) == "uchar3 [1, 2]: 4 5 6 1 2 3");
  CHECK(read({PNG_COLOR_TYPE_PALETTE, 1, "\x80"}, "uchar4") == "uchar4 [1, 2]: 4 5 6 255 1 2 3 255");
  CHECK(read({PNG_COLOR_TYPE_PALETTE, 1, "\x80", true}) == "uchar4 [1, 2]: 4 5 6 255 1 2 3 9");
  CHECK(read({PNG_COLOR_TYPE_RGB, 8, "\1\2\3\4\5\6", false, PNG_INTERLACE_ADAM7}) ==
        "uchar3 [1, 2]: 1 2 3 4 5 6");
  CHECK(read({PNG_COLOR_TYPE_GA, 8, "\1\2\3\4"}, "uchar4") == "uchar4 [1, 2]: 1 1 1 2 3 3 3 4");
  CHECK(read({PNG_COLOR_TYPE_GA, 8, "\1\2\3\4"}, "uchar3") ==
        "'a.png' has 2 channels (grey and alpha), which cannot be read as uchar3");
  CHECK(read({PNG_COLOR_TYPE_GRAY, 16, "\0\2\3\4"s}, "uchar")
            .starts_with("'a.png' at [0, 1]: 772 does not fit uchar"));
  CHECK(read_back("a.png", png_of({PNG_COLOR_TYPE_GRAY, 8, "\1\2"}), {.shape = Shape{2, 1}}) ==
        "'a.png' has the shape [1, 2] (height, width), but [2, 1] is needed");
}

TEST_CASE("what a PNG cannot hold is refused before it is produced") {
  CHECK(error_of([] { encoded("a.png", Scalar::f32, {2, 2}, {}); }) ==
        "cannot write float to the PNG file 'a.png'");
  CHECK(error_of([] { encoded("a.png", Scalar::u8, {4}, {}); }) ==
        "cannot write the shape [4] to the PNG file 'a.png'");
}

TEST_CASE("a small PNG that claims a huge size is refused") {
  const std::string file =
      "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\x0f\x42\x40\0\x0f\x42\x40\x08\x06\0\0\0\x5c\x6d\x38\x7d\0\0\0\0IDAT"s;
  CHECK(read_back("a.png", file) ==
        "'a.png' is cut short or damaged: it claims 1000000 x 1000000 pixels, which 41 bytes cannot hold");
}

TEST_CASE("a file that is cut anywhere, or a PNG with a wrong byte, is refused by name") {
  const std::string name = GENERATE("a.npy", "a.png");
  const std::string whole = encoded(name, Scalar::u8, {2, 3}, Bytes(6, std::byte{7}));
  for (size_t at = 0; at < whole.size(); ++at) {
    CAPTURE(at);
    CHECK(read_back(name, whole.substr(0, at)).starts_with("'" + name + "' is "));
    std::string damaged = whole;
    damaged[at] ^= 0x10;
    if (name == "a.png") CHECK(read_back(name, damaged).starts_with("'a.png' is "));
  }
}

}  // namespace
}  // namespace clpipe::core
