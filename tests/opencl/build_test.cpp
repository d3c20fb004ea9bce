#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "opencl/fixture.hpp"

namespace clpipe::core {
namespace {

std::string place_of(const Diagnostic& diagnostic) {
  return fmt::format("{}:{}:{}", std::filesystem::path(diagnostic.where.path()).filename().string(),
                     diagnostic.where.line(), diagnostic.where.column());
}

/// The parameter as spelled, and then as resolved.
std::string resolved(const Parameter& parameter) {
  return fmt::format("{}: {} {}", parameter.to_string(), parameter.type ? parameter.type->name() : "-",
                     parameter.form == Parameter::Form::image ? parameter.image_rank : parameter.size);
}

const std::string put_value = "kernel void put(global int* out) { out[0] = VALUE; }\n";

TEST_CASE("signatures have the source's names and order, and types with typedefs resolved") {
  OpenDevice open;
  const auto program = open.build(spec_of_text(R"(
    typedef float real;
    typedef real row[4];
    typedef short int32;
    typedef global const uchar4* pixels;
    typedef sampler_t picker;
    typedef void nothing;
    typedef half tiny;
    enum Mode { slow = -1, fast };
    struct Body { float3 pos; float mass; };
    struct Hidden;
    kernel __attribute__((reqd_work_group_size(4, 2, 1)))
    void step(global const real* restrict length, unsigned int n, int32 m, T t, enum Mode mode, pixels p,
              global struct Body* bodies, struct Body one, constant row* rows, local float (*tile)[8],
              global void* any, global nothing* also_any, global tiny* h, global struct Hidden* hidden,
              global signed char* c, global volatile unsigned long* u) {}
    kernel void images(read_only image2d_t a, write_only image1d_t b, read_only image2d_array_t c, sampler_t s,
                       picker t) {}
    kernel void bare() {}
  )",
                                               {{"T", "ulong2"}}));
  std::vector<std::string> found;
  for (const Signature& signature : program->signatures()) {
    found.push_back(signature.name);
    for (const Parameter& parameter : signature.parameters) found.push_back(resolved(parameter));
    CHECK(program->make_kernel(signature) != nullptr);
  }
  const std::vector<std::string> expected = {"step",
                                             "__global const real* restrict length: float 4",
                                             "uint n: uint 4",
                                             "int32 m: short 2",
                                             "ulong2 t: ulong2 16",
                                             "enum Mode mode: int 4",
                                             "__global const uchar4* p: uchar4 4",
                                             "__global struct Body* bodies: - 32",
                                             "struct Body one: - 32",
                                             "__constant row* rows: float 4",
                                             "__local float* tile: float 4",
                                             "__global void* any: - 0",
                                             "__global nothing* also_any: - 0",
                                             "__global tiny* h: half 2",
                                             "__global struct Hidden* hidden: - 0",
                                             "__global char* c: char 1",
                                             "__global ulong* u: ulong 8",
                                             "images",
                                             "read_only image2d_t a: - 2",
                                             "image1d_t b: - 1",
                                             "read_only image2d_array_t c: - 3",
                                             "sampler_t s: - 0",
                                             "picker t: - 0",
                                             "bare"};
  REQUIRE(found.size() == expected.size());
  for (size_t k = 0; k < found.size(); ++k) CHECK(found[k] == expected[k]);
  CHECK(program->signatures()[1].parameters[4].form == Parameter::Form::sampler);
  CHECK(program->signatures()[0].required_local == std::array<size_t, 3>{4, 2, 1});
  CHECK(!program->signatures()[1].required_local);
  CHECK(!program->keeps_state());
}

TEST_CASE("a struct is compared with the kernel's by size, and by the fields that both have") {
  OpenDevice open;
  const auto program = open.build(spec_of_text(R"(
    typedef struct { int id; float weight; } Link;
    typedef struct { float3 pos; Link links[2]; float m[2][2]; } Body;
    kernel void take(global Body* bodies) {}
  )"));
  const auto mismatch = [&](std::vector<Field> link, Field last) {
    const Type body = Type::make_struct("Mine", {{"pos", Type(Scalar::f32, 3)},
                                                 {"links", Type::make_struct("L", std::move(link)), 2},
                                                 std::move(last)});
    return program->struct_mismatch(program->signatures()[0].parameters[0], body).value_or("none");
  };
  const Field id{"id", Scalar::i32};
  const Field weight{"weight", Scalar::f32};
  const Field matrix{"m", Scalar::f32, 4};
  CHECK(mismatch({id, weight}, matrix) == "none");
  CHECK(mismatch({id, weight}, {"padding", Scalar::u8, 16}) == "none");
  CHECK(mismatch({weight, id}, matrix) ==
        "field 'links[0].weight' is at byte 20 of the kernel's Body, but at byte 16 of the pipeline's Mine");
  CHECK(mismatch({id, weight}, {"m", Scalar::i32, 4}) ==
        "field 'm' is float[4] in the kernel's Body, but int[4] in the pipeline's Mine");
  CHECK(mismatch({id, weight}, {"padding", Scalar::u8, 32}) ==
        "the kernel's Body has 48 bytes, but the pipeline's Mine has 64");
}

/// A struct of the given fields, which are called a, b, c and so on.
Type struct_of(std::initializer_list<Field> unnamed) {
  std::vector<Field> fields = unnamed;
  for (size_t k = 0; k < fields.size(); ++k) fields[k].name = std::string(1, static_cast<char>('a' + k));
  return Type::make_struct("Mine", std::move(fields));
}

TEST_CASE("a struct whose fields have other names is compared by its scalars") {
  OpenDevice open;
  const auto program = open.build(spec_of_text(R"(
    typedef struct { int id; float weight; } Link;
    typedef struct { float4 pos; Link links[2]; char kind; short rank; char spare[4]; long key; } Body;
    typedef struct { int tag; union { int whole; float real; } value; } Variant;
    typedef struct { bool on; enum { slow, fast } mode; } Switch;
    typedef struct { float rows[64][64]; int last; } Large;
    typedef struct { float3 pos; int id; float weight; } Point;
    kernel void take(global Body* body, global Variant* variant, global Switch* flag, global Large* large,
                     global Point* point) {}
  )"));
  const auto mismatch = [&](size_t parameter, std::initializer_list<Field> fields) {
    return program->struct_mismatch(program->signatures()[0].parameters[parameter], struct_of(fields))
        .value_or("none");
  };
  const Field i8{.type = Scalar::i8};
  const Field i16{.type = Scalar::i16};
  const Field i32{.type = Scalar::i32};
  const Field i64{.type = Scalar::i64};
  const Field f32{.type = Scalar::f32};
  const Field pos{.type = Type(Scalar::f32, 3)};
  const Field links{.type = struct_of({i32, f32}), .count = 2};
  CHECK(mismatch(0, {pos, links, i8, i16, i32, i64}) == "none");
  CHECK(mismatch(4, {pos, i32, f32}) == "none");
  CHECK(mismatch(4, {{.type = Scalar::f32, .count = 3}, i32, i32, f32, i64}) == "none");
  CHECK(mismatch(0, {{.type = Scalar::f32, .count = 4},
                     {.type = Scalar::u32},
                     f32,
                     i32,
                     f32,
                     {.type = Scalar::u8, .count = 8},
                     i64}) == "none");
  CHECK(mismatch(0, {{.type = Scalar::u8, .count = 48}}) == "none");
  CHECK(mismatch(0, {pos, i32, f32, f32, i32, i8, i16, i32, i64}) ==
        "field 'd' is float, at byte 24 of the pipeline's Mine, but the kernel's Body has int or uint at "
        "byte 24");
  CHECK(
      mismatch(0, {pos, {.type = struct_of({i32, i32}), .count = 2}, i8, i16, i32, i64}) ==
      "field 'b[0].b' is int, at byte 20 of the pipeline's Mine, but the kernel's Body has float at byte 20");
  CHECK(mismatch(0, {pos, links, i16, i16, i32, i64}).ends_with("has char or uchar at byte 32"));
  CHECK(mismatch(0, {pos, links, i8, i16, i32, i32, i32}).ends_with("has long or ulong at byte 40"));
  CHECK(mismatch(1, {i32, i32}) == "none");
  CHECK(mismatch(1, {i32, f32}) == "none");
  CHECK(mismatch(2, {i8, i32}) == "none");
  CHECK(mismatch(2, {i8, f32}).ends_with("has int or uint at byte 4"));
  CHECK(mismatch(3, {{.type = Scalar::f32, .count = 4096}, i32}) == "none");
  CHECK(mismatch(3, {{.type = Scalar::f32, .count = 4097}}).starts_with("field 'a[4096]' is float"));
}

TEST_CASE("an atomic type stands for its scalar") {
  OpenDevice open;
  ProgramSpec spec = spec_of_text(R"(
    typedef atomic_uint counter;
    typedef struct { atomic_int hits; atomic_float sums[2]; } Tally;
    kernel void take(global atomic_int* n, volatile local counter* c, global atomic_flag* f, global Tally* t) {}
  )");
  spec.options = open.device->info().c_version < 300 ? "-cl-std=CL2.0" : "-cl-std=CL3.0";
  const auto program = open.build(spec);
  const std::vector<Parameter>& parameters = program->signatures()[0].parameters;
  CHECK(parameters[0].type == Type(Scalar::i32));
  CHECK(parameters[1].type == Type(Scalar::u32));
  CHECK(parameters[2].type == Type(Scalar::i32));
  const auto mismatch = [&](Field first, Field second) {
    const Type tally = Type::make_struct("Mine", {std::move(first), std::move(second)});
    return program->struct_mismatch(parameters[3], tally).value_or("none");
  };
  CHECK(mismatch({"hits", Scalar::i32}, {"sums", Scalar::f32, 2}) == "none");
  CHECK(mismatch({"n", Scalar::i32}, {"totals", Scalar::f32, 2}) == "none");
  CHECK(mismatch({"hits", Scalar::f32}, {"sums", Scalar::f32, 2}).starts_with("field 'hits' is int in"));
  CHECK(mismatch({"n", Scalar::i32}, {"totals", Scalar::i32, 2}).ends_with("has float at byte 4"));
}

TEST_CASE("errors and warnings point into the user's files") {
  OpenDevice open;
  const Scratch scratch;
  scratch.write("dé ep/bad.h", "\xef\xbb\xbf// one\r\nint f() { return absent; }\r\n");
  const auto helpers = scratch.write("helpers.cl", "int twice(int x) { return 2 * x; }");
  const auto main = scratch.write(
      "k \"1\".cl",
      "kernel void put(global int* out) {\n  out[0] = A + undeclared_name;\n  out[1] = vanished;\n}\n");
  ProgramSpec spec = spec_of_file(helpers, {{"A", "1"}, {"B", "2"}});
  spec.pieces.push_back({.path = main});
  const Diagnostic error = open.failure_of(spec);
  CHECK(place_of(error) == "k \"1\".cl:2:16");
  CHECK(error.message == "use of undeclared identifier 'undeclared_name'");
  CHECK(error.notes == std::vector{main.string() + ":3:12: error: use of undeclared identifier 'vanished'"});

  CHECK(place_of(open.failure_of(spec_of_file(scratch.write("a.cl", "#include \"dé ep/bad.h\"\n")))) ==
        "bad.h:2:18");
  CHECK(place_of(open.failure_of(spec_of_file(scratch.write("b.cl", "#include NAME\n"),
                                              {{"NAME", "\"dé ep/bad.h\""}}))) == "bad.h:2:18");
  const Diagnostic lost = open.failure_of(spec_of_file(scratch.write("c.cl", "\n#include \"lost.h\"\n")));
  CHECK(place_of(lost) + lost.message == "c.cl:2:10cannot find 'lost.h'; add its folder to `include_dirs`");

  if (open.is_rusticl()) SKIP_TEST("rusticl gives no warnings");
  open.build(
      spec_of_file(scratch.write("w.cl", "kernel void put(global int* out) {\n#warning mind the gap\n}"),
                   {{"M_PI", "3"}}));
  REQUIRE(open.warnings.sorted().size() == 1);
  CHECK(place_of(open.warnings.sorted()[0]) == "w.cl:2:2");
}

TEST_CASE("options that the compiler refuses are an input error") {
  OpenDevice open;
  if (open.is_rusticl()) SKIP_TEST("rusticl does not say that it refuses the options");
  ProgramSpec spec = spec_of_text(put_value, {{"VALUE", "1"}});
  spec.options = "-cl-no-such-option";
  CHECK(open.failure_of(spec).render().find("-cl-no-such-option") != std::string::npos);
}

TEST_CASE("a function that is never defined is an input error") {
  OpenDevice open;
  if (open.device->info().platform == "Oclgrind") SKIP_TEST("Oclgrind builds such a program");
  CHECK(open.failure_of(spec_of_text("int never(int);\n" + put_value, {{"VALUE", "never(1)"}}))
            .render()
            .find("never") != std::string::npos);
}

TEST_CASE("a source cannot override a substitution") {
  OpenDevice open;
  const Scratch scratch;
  const auto header = scratch.write("value.h", "#undef VALUE\n#define VALUE 1.5f\n");
  const auto failure = [&](const std::string& text, std::optional<std::string> value) {
    const Diagnostic error = open.failure_of(spec_of_text(text + put_value, {{"VALUE", std::move(value)}}));
    return fmt::format("{}: {}", error.where.line(), error.message);
  };
  CHECK(failure("\n  #  define VALUE /* a\n b */ 8\n", "8") ==
        "2: the source redefines 'VALUE', which the pipeline sets");
  CHECK(failure("#undef VALUE\nenum { VALUE };\n", "8") ==
        "1: the source undefines 'VALUE', which the pipeline sets");
  CHECK(failure("#define VALUE 1\n", std::nullopt) ==
        "1: the source redefines 'VALUE', which the pipeline sets");
  CHECK(failure("#define NAME \"" + header.string() + "\"\n#include NAME\n", "8")
            .ends_with("the source redefines 'VALUE', which the pipeline sets"));

  const std::string with_default = "#ifndef VALUE\n#define VALUE 3\n#endif\n" + put_value + "#undef VALUE\n";
  CHECK(open.result_of(*open.build(spec_of_text(with_default, {{"VALUE", "4 +\n  4\n"}}))) == 8);
  CHECK(open.result_of(*open.build(spec_of_text(with_default, {{"VALUE", std::nullopt}}))) == 3);
}

TEST_CASE("each include finds the file that C would, and lines stay true") {
  OpenDevice open;
  const Scratch scratch;
  scratch.write("one/own.h", "#define FIRST 1\n");
  scratch.write("two/own.h", "#pragma once\n#include \"own.h\"\n#include <far.h>\nenum { SECOND = 20 };\n");
  scratch.write("it's a \"folder\"/far.h", "#include \"near.h\"\n");
  scratch.write("it's a \"folder\"/near.h", "#define THIRD (300 * __LINE__)");
  scratch.write("by option/last.h", "// caf\xe9\n#define FOURTH (p * 1000)\n");
  scratch.write("near.h", "#error the working folder is not searched\n");
  ProgramSpec spec = spec_of_file(scratch.write("one/a.cl", std::string("#include \"own.h\" // \0 \\", 23)));
  spec.pieces.push_back(
      {.path = scratch.write(
           "two/b.cl",
           "// wrapped\nR\"cl(#include \"own.h\"\n#include \"last.h\"\n#if 0\n#include \"none.h\"\n"
           "#endif\nkernel void put(global int* out) { out[0] = FIRST + SECOND + THIRD + FOURTH; "
           "}\n)cl\";\n")});
  spec.include_dirs = {scratch.path() / "it's a \"folder\""};
  spec.options = fmt::format("-Dp=40 -I \"{}/by option\" -cl-mad-enable", scratch.path().string());
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(scratch.path());
  const std::string outcome = error_of([&] { open.build(spec); });
  std::filesystem::current_path(before);
  REQUIRE(outcome == "no error");
  CHECK(open.result_of(*open.build(spec)) == 1 + 20 + 300 * 7 + 40000);
}

TEST_CASE("a cached program runs, with its types and warnings, and is not compiled") {
  OpenDevice open;
  const Scratch scratch;
  setenv("CLPIPE_CACHE_DIR", scratch.path().c_str(), 1);
  const ProgramSpec spec = spec_of_text(
      "#warning hello\ntypedef int whole;\nconstant int table[] = {6, 7};\n"
      "kernel void step(global whole* out) { out[0] = table[out[0] + 1]; }");
  for (const bool is_cold : {true, false}) {
    Diagnostics warnings;
    const auto [program, compiled] = ProgramCache(*open.device, true).get(spec, warnings);
    CHECK(compiled == is_cold);
    CHECK((warnings.sorted().size() == 1 || open.is_rusticl()));
    CHECK(resolved(program->signatures().at(0).parameters.at(0)) == "__global whole* out: int 4");
    CHECK(open.result_of(*program) == 6);
  }
}

TEST_CASE("an include that clpipe cannot find costs nothing unless it is reached") {
  OpenDevice open;
  const Scratch scratch;
  setenv("CLPIPE_CACHE_DIR", scratch.path().c_str(), 1);
  const ProgramSpec spec =
      spec_of_text("#ifdef __CUDACC__\n#include <cuda.h>\n#endif\n" + put_value, {{"VALUE", "1"}});
  for (const bool is_cold : {true, false})
    CHECK(ProgramCache(*open.device, true).get(spec, open.warnings).compiled == is_cold);
  const Diagnostic lost = open.failure_of(spec_of_text("\n#include <lost.h>\n"));
  CHECK(lost.where.line() == 2);
  CHECK(lost.message == "'lost.h' file not found");
}

TEST_CASE("a SPIR-V module runs where the device takes it") {
  OpenDevice open;
  const Scratch scratch;
  setenv("CLPIPE_CACHE_DIR", scratch.path().c_str(), 1);
  const ProgramSpec spec = spec_of_file("tests/opencl/data/module.spv");
  if (!open.device->info().takes_spirv) {
    CHECK(error_of([&] { open.build(spec); }).find("does not take SPIR-V") != std::string::npos);
    SKIP_TEST("the device does not take SPIR-V");
  }
  for (const bool is_cold : {true, false}) {
    const auto [program, compiled] = ProgramCache(*open.device, true).get(spec, open.warnings);
    CHECK(compiled == is_cold);
    CHECK(open.result_of(*program) == 42);
  }
}

TEST_CASE("program-scope variables start afresh for each user of the program") {
  OpenDevice open;
  const DeviceInfo& info = open.device->info();
  const bool claims_them = info.extensions.contains("__opencl_c_program_scope_global_variables");
  if (info.c_version != 200 && !claims_them && !info.driver.starts_with("3.1"))
    SKIP_TEST("the device has no program-scope variables");
  const Scratch scratch;
  setenv("CLPIPE_CACHE_DIR", scratch.path().c_str(), 1);
  const bool is_behind_macro = GENERATE(false, true);
  if (is_behind_macro && info.c_version != 200 && !claims_them)
    SKIP_TEST("the driver does not report its variables");
  const std::string declaration = is_behind_macro
                                      ? "#define COUNTER(name) global int name = 10\nCOUNTER(calls);\n"
                                      : "global int calls = 10;\n";
  ProgramSpec spec = spec_of_text(declaration + put_value, {{"VALUE", "++calls"}});
  spec.options = claims_them ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
  ProgramCache library(*open.device, true);
  for (int user = 0; user < 2; ++user) {
    const auto program = library.get(spec, open.warnings).program;
    CHECK(program->keeps_state());
    CHECK(open.result_of(*program) == 11);
    CHECK(open.result_of(*program) == 12);
  }
}

}  // namespace
}  // namespace clpipe::core
