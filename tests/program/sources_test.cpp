#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "source/program_source.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "program/language.hpp"
#include "program/spirv.hpp"
#include "source/build_log.hpp"
#include "source/c_text.hpp"
#include "source/options.hpp"
#include "support/catch.hpp"
#include "support/program_specs.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {
namespace {

ProgramSource gather(const ProgramSpec& spec) { return language_of(spec).gather(spec); }

std::string after_first_line(const std::string& text) { return text.substr(text.find('\n') + 1); }

TEST_CASE("substitutions and -D options are a prelude, after which lines count from 1") {
  ProgramSpec spec =
      spec_of_text("int x;", {{"Real", "float"}, {"OFF", std::nullopt}, {"BODY", "a;\n  b;\n"}});
  spec.options = "-D p=4 -cl-mad-enable -DFLAG";
  const ProgramSource source(spec);
  CHECK(after_first_line(source.text()) ==
        "#define p 4\n#define FLAG 1\n#define Real float\n#undef OFF\n#define BODY a; \\\nb;\n"
        "#line 1 \"<inline source>\"\nint x;\n");
  CHECK(source.gathered().options == "-cl-mad-enable");
}

TEST_CASE("options are quoted as in a shell") {
  const std::vector<std::pair<std::string, std::string>> table = {
      {R"(-DA="x y")", "A=x y"},   {R"("-DA=x y")", "A=x y"}, {R"(-DA='"s"')", "A=\"s\""},
      {R"(-DA=\"s\")", "A=\"s\""}, {"-DA='c'", "A='c'"},      {"-DA=", "A="},
      {"-DF(x)=x==1", "F(x)=x==1"}};
  for (const auto& [options, expected] : table) {
    const auto macro = read_options({.options = options}).macros.at(0);
    CHECK(macro.name + "=" + macro.text.value() == expected);
  }
  const ProgramSpec spec{.options = "-Ia -I 'b c' -I/d",
                         .options_where = SourceText::standalone("sub/p.yaml", "").where};
  CHECK(read_options(spec).include_dirs == std::vector<std::filesystem::path>{"sub/a", "sub/b c", "/d"});
}

TEST_CASE("wrong options are refused") {
  const std::vector<std::pair<std::string, std::string>> table = {
      {"-DN=3", "the pipeline already sets 'N'; remove -DN=3 from the options"},
      {"-w -D OFF", "the pipeline already sets 'OFF'; remove -DOFF from the options"},
      {"-UN", "the pipeline already sets 'N'; remove -UN from the options"},
      {"-DA=\"x", "the options have a \" that is never closed"},
      {"-I", "the options end with -I, which needs a value"},
      {"-D=1", "-D needs the name of a macro, not '=1'"},
      {"-DNN=3", "no error"}};
  for (const auto& row : table) {
    ProgramSpec spec = spec_of_text("", {{"N", "1"}, {"OFF", std::nullopt}});
    spec.options = row.first;
    CHECK(error_of([&] { ProgramSource{spec}; }) == row.second);
  }
}

TEST_CASE("a file that is no kernel text is refused by its cause") {
  const Scratch scratch;
  const auto error = [&](const std::string& name, std::string_view bytes) {
    return error_of([&] { gather(spec_of_file(scratch.write(name, bytes))); });
  };
  CHECK(error("k.cl", std::string("\xff\xfek\0", 4)).ends_with("k.cl' is UTF-16 text; save it as UTF-8"));
  CHECK(error("k.cl", std::string("k\0e\0", 4)) == "the source holds a zero byte; save it as UTF-8 text");
  CHECK(error("k.cl", "R\"x( int a; )\"") == "this raw string is never closed");
  CHECK(error("k.SPV", "kernel void not_a_module() {}").ends_with("is not a SPIR-V module"));
  const std::string module = read_file("tests/opencl/data/module.spv", largest_source);
  CHECK(error("k.spv", module.substr(0, module.size() - 4)).ends_with("is cut short or damaged"));
  CHECK(error("k.cl", module).ends_with("is a SPIR-V module; give it the extension .spv"));
  ProgramSpec mixed = spec_of_file(scratch.write("k.spv", module));
  mixed.pieces.push_back({.path = "other.cl"});
  CHECK(error_of([&] { gather(mixed); }).ends_with("which cannot be joined with other files"));

  std::filesystem::resize_file(scratch.write("huge.h", ""), largest_source + 1);
  CHECK(error("k.cl", "#include \"huge.h\"")
            .ends_with("is larger than the limit of " + byte_size(largest_source)));
}

TEST_CASE("mentions looks at code, headers, options and defines, but not at comments") {
  const Scratch scratch;
  scratch.write("a.h", "#include \"a.h\"\nint in_header;");
  ProgramSpec spec = spec_of_file(scratch.write("k.cl",
                                                "#include \"a.h\"\n/* #include NAME in_comment */ char* s = "
                                                "\"//\"; int in_code; // and \\\n spliced"),
                                  {{"UNUSED", "in_define"}});
  spec.options = "-DA=in_option";
  const ProgramSource source(spec);
  for (const char* name : {"in_header", "in_code", "in_define", "in_option"}) CHECK(source.mentions(name));
  for (const char* name : {"in_comment", "spliced", "UNUSED", "in"}) CHECK(!source.mentions(name));
  CHECK(ProgramSource(spec_of_text("#include NAME")).mentions("anything"));
}

TEST_CASE("the undefined names that conditionals test are listed") {
  const std::vector<std::pair<std::string, std::string>> table = {
      {"#if A > 1 && defined(B)\n#elif !C\n#endif\n#ifndef D\n#endif\n#ifdef A\n#endif", "A B C D"},
      {"#ifndef A\n#define A 1\n#endif\n#if A && ON && OFF && OPTION && cl_khr_fp64 && 0x1F\n#endif", ""},
      {"// #if A\n#if 1 /* B */\nint C;\n#endif", ""},
      {"#if 0\n#if A\n#else\n#if B\n#endif\n#endif\n#elif C\n#endif", "C"},
      {"#if ON\n#if A\n#endif\n#elif B\n#else\n#if C\n#endif\n#endif", "A"},
      {"#ifdef __CUDACC__\n#if A\n#endif\n#else\n#if B\n#endif\n#endif", "__CUDACC__ B"},
      {"#ifndef GUARD\n#define GUARD\n#if ON == 2\n#elif A\n#endif\n#endif", "A"},
      {"#define MAX(n, m) (n > m ? n : A)\n#define X (X + MAX(B, 1))\n#if X\n#endif", "B A"},
      {"#define X A\n#ifdef X\n#endif", ""},
      {"#include NAME\n#if A\n#endif", ""}};
  for (const auto& [text, expected] : table) {
    CAPTURE(text);
    ProgramSpec spec = spec_of_text(text, {{"ON", "1"}, {"OFF", std::nullopt}});
    spec.options = "-DOPTION";
    const ProgramSource source(spec);
    std::vector<std::string> names;
    for (const auto& test : source.gathered().undefined_tests) names.push_back(test.name);
    CHECK(join(names, " ") == expected);
  }
}

TEST_CASE("every driver's log leads to the same place") {
  const Scratch scratch;
  const std::string header = scratch.write("a b.h", "\n\nint wrong;\n").string();
  const std::string first = scratch.write("first.cl", "#include \"a b.h\"\rint one;").string();
  ProgramSpec spec = spec_of_file(first, {{"N", "1", SourceText::standalone("-p N", "1").where}});
  const SourceText yaml = SourceText::standalone("p.yaml", "source: |\n    int two;\n    int three;\n");
  spec.pieces.push_back(
      {.path = "p.yaml", .text = SourceText{"int two;\nint three;\n", {yaml.where.file, 8, 1}}});
  const ProgramSource source(spec);
  const std::vector<std::pair<std::string, std::string>> table = {
      {"error: " + first + ":2:5: bad", first + ":2:5"},
      {"error: " + first + ":2:5 <Spelling=/tmp/x.cl:2:11>: bad", first + ":2:5"},
      {first + ":2:5: fatal error: bad", first + ":2:5"},
      {"<kernel>:5:5: error: bad\nint one;\n    ^", first + ":2:5"},
      {"<inline source>:2:5: error: bad", "p.yaml:3:9"},
      {"<kernel>:8:5: error: bad", "p.yaml:3:9"},
      {"<kernel>:2:11: error: bad", "-p N:1:1"},
      {"error: " + header + ":3:5: bad", header + ":3:5"},
      {"In file included from <kernel>:4:\n/tmp/clpipe-headers-x/clpipe_1_a_b.h:4:5: error: bad",
       header + ":3:5"}};
  for (const auto& [log, expected] : table) {
    const Diagnostic error = build_error(source.gathered(), log, false);
    CHECK(fmt::format("{}:{} {}", error.where.brief(), error.where.column(), error.message) ==
          expected + " bad");
  }
  const std::string noise = "(): Warning: Function k is a kernel, so overriding noinline attribute.\n";
  CHECK(build_warnings(source.gathered(), noise + "warning: /usr/share/own.h:5:1: old\n").empty());
  CHECK(build_warnings(source.gathered(), noise + "<kernel>:5:5: warning: unused\n").size() == 1);
  CHECK(build_error(source.gathered(), noise + "ptxas fatal   : Unresolved extern function 'f'", false)
            .render() ==
        "error: the program does not build\n      = ptxas fatal   : Unresolved extern function 'f'\n");
}

TEST_CASE("a module's signatures are read from its own types") {
  const SpirvModule module =
      read_spirv(read_file("tests/opencl/data/module.spv", largest_source), "module.spv", {});
  REQUIRE(module.signatures.size() == 2);
  CHECK(module.signatures[0].to_string() == "put(__global int* out)");
  CHECK(module.signatures[1].to_string() ==
        "every_form(__global const float4* restrict src, __global Body* bodies, Body one, __constant double* "
        "table, "
        "__local float* scratch, uchar small, read_only image2d_t picture, sampler_t how)");
  CHECK(module.signatures[1].parameters[2].size == 32);
  CHECK(module.signatures[1].required_local == std::array<size_t, 3>{8, 1, 1});
  CHECK((!module.prints && !module.has_variables));
}

TEST_CASE("variables that outlive a launch are told from other declarations") {
  for (const char* code : {"global int n;", "void f() {}\nint a[2] = {1, 2};", "struct S { int a; } s;",
                           "kernel void k() { static global int n; }"}) {
    CHECK(declares_lasting_variable(code));
  }
  CHECK(!declares_lasting_variable(
      "#define A int a;\ntypedef struct { int a; } S; enum E { e = 1 }; int f(int);\n"
      "constant int c = 1; static int g(global int* p) { int n = '}'; return n; }"));
}

}  // namespace
}  // namespace clpipe::core
