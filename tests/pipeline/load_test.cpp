#include "pipeline/load.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {
namespace {

struct Loaded {
  explicit Loaded(std::string text, const std::filesystem::path& path = "p.yaml")
      : file(load_text(std::move(text), path, diagnostics)) {}

  std::string messages() const {
    std::vector<std::string> lines;
    for (const Diagnostic& each : diagnostics.sorted()) lines.push_back(each.message);
    return join(lines, "\n");
  }
  const Pipeline& sound() const {
    REQUIRE(messages() == "");
    REQUIRE(file.pipelines.size() == 1);
    REQUIRE(!file.pipelines[0]->broken);
    return *file.pipelines[0];
  }

  Diagnostics diagnostics;
  LoadedFile file;
};

std::string spellings(const std::vector<Expression>& values) {
  std::vector<std::string> all;
  all.reserve(values.size());
  for (const Expression& value : values) all.push_back(value.spelling);
  return join(all, "|");
}

std::string under(const Location& where) { return where.file->text().substr(where.offset, where.length); }

std::string printed(const StepSpec& step) {
  std::string text;
  for (const Template::Piece& piece : std::get<PrintSpec>(step.action).text.pieces) text += piece.text;
  return text;
}

}  // namespace

TEST_CASE("commas inside parentheses are joined again") {
  const auto [written, values] = GENERATE(table<std::string, std::string>({
      {"[max(1, 2), 3]", "max(1, 2)|3"},
      {"[max(1,min(2,3)),4,]", "max(1,min(2,3))|4"},
      {"[clamp(i, -1, 1) * 2, (3)]", "clamp(i, -1, 1) * 2|(3)"},
      {"[max(1,\n    2), 3]", "max(1, 2)|3"},
      {"[sum(k for k in range(1, 9)), 'min(1, 2)']", "sum(k for k in range(1, 9))|min(1, 2)"},
      {"[&two max(1, 2), *two]", "max(1, 2)|max(1, 2)"},
      {"[1, # one, or two\n2\n]", "1|2"},
  }));
  CAPTURE(written);
  const Loaded loaded("steps: [{loop: " + written + ", steps: []}]");
  const auto& loop = std::get<LoopSpec>(loaded.sound().steps.at(0).action);
  CHECK(spellings(std::get<std::vector<Expression>>(loop.values)) == values);
}

TEST_CASE("text arrives as it was written") {
  const auto [written, text] = GENERATE(table<std::string, std::string>({
      {"- print: null", "null"},
      {"- print: ~", "~"},
      {"- print: no", "no"},
      {"- print: 010", "010"},
      {"- print: a, b [c] {d}? e#f", "a, b [c] {d}? e#f"},
      {"- print: it's \"here\"", "it's \"here\""},
      {"- print: http://x/y # a comment", "http://x/y"},
      {"- print: one\n    - two\n\n    [three", "one - two\n[three"},
      {"- print: 'a: ''b'' # c'", "a: 'b' # c"},
      {"- print: \"a\\t\\\"b\n    c: d\"", "a\t\"b c: d"},
      {"- print: >-\n    \"a: [b\n    # c", "\"a: [b # c"},
      {"- print: |\n    a\n    \tb\n\n      c\n", "a\n\tb\n\n  c\n"},
      {"- print:\n    below", "below"},
      {R"(- print: "\_\xe9\u6c34")", "\u00a0é水"},
      {"-\tprint:\ttabs\t\n\t\n", "tabs"},
      {"- {print: f(a, b) → 水}", "f(a, b) → 水"},
      {"- {print: 1) first :(}", "1) first :("},
      {"- {print: open (, name: shut )}", "open ("},
      {"- {print: f(a, \"b\", !c)}", "f(a, \"b\", !c)"},
      {"- {print: why? because}", "why? because"},
      {"- {print: 'one,\n    two: three'}", "one, two: three"},
      {"- ? print\n  : explicit", "explicit"},
      {"- print: 'Hello\n\n\n    '", "Hello\n\n"},
      {"- print: >+\n    kept\n\n\n", "kept\n\n\n"},
      {R"(- print: "\ud83d\ude00 \\ud83d\\ude00")", R"(😀 \ud83d\ude00)"},
      {R"(- print: '\ud83d\ude00')", R"(\ud83d\ude00)"},
      {"- {\n\t\"print\":\"json\"\n}", "json"},
  }));
  CAPTURE(written);
  CHECK(printed(Loaded("steps:\n" + written).sound().steps.at(0)) == text);
}

TEST_CASE("an anchored item may go on below its dash") {
  const Loaded loaded("requires:\n- &a |-\n  1 + 2\n- &b 3\n  + 4\n- *a\nsteps: [print: a]");
  CHECK(spellings(loaded.sound().requirements) == "1 + 2|3 + 4|1 + 2");
}

TEST_CASE("places are exact whatever the line ends, marks and quotes") {
  const std::string mark = GENERATE("", "\xef\xbb\xbf");
  const std::string end = GENERATE("\n", "\r\n", "\r");
  const Loaded loaded(
      fmt::format("{0}name: 水é{1}verify:{1}  - {{name: é, assert: &x \"a + max(b, 2)\"}}{1}", mark, end));
  const Location where = std::get<Expression>(loaded.sound().verify.at(0).test).operands.at(1).where;
  CHECK(under(where) == "max(b, 2)");
  CHECK(where.line() == 3);
  CHECK(where.column() == 31);
}

TEST_CASE("inline source starts on the line below its bar") {
  const Loaded loaded("kernels:\n  k:\n    source: | # C\n      int x;\n        int y;\nsteps: [run: k]");
  const SourceText& source = *loaded.sound().kernels.at(0).source;
  CHECK(source.where.line() == 4);
  CHECK(source.where.file->line_of(source.file_offsets()[source.text.find('y')]) == 5);
}

TEST_CASE("a map's own keys win over merged ones, and an earlier merge over a later") {
  const Loaded loaded(
      "x-a: &a {run: first, global: 1, local: 1}\nx-b: &b {run: second, global: 2, offset: 2}\n"
      "steps: [{<<: [*a, *b], local: 3}]");
  const auto& run = std::get<RunSpec>(loaded.sound().steps.at(0).action);
  CHECK(run.kernel.text == "first");
  CHECK(spellings(run.launch.global) + spellings(run.launch.local) + spellings(run.launch.offset) == "132");
}

TEST_CASE("lists keep their extents") {
  const auto [written, extents, ragged] = GENERATE(table<std::string, std::vector<size_t>, bool>({
      {"[]", {0}, false},
      {"[[1, 2, 3], [4, 5, 6]]", {2, 3}, false},
      {"[[], []]", {2, 0}, false},
      {"[[1, 2], [3]]", {2}, true},
      {"[1, [2]]", {2}, true},
      {"[[1], 2]", {2}, true},
      {"[[], [1]]", {2}, true},
  }));
  CAPTURE(written);
  const Loaded loaded("steps: [{fill: a, with: " + written + "}]");
  const auto& list =
      std::get<DataSpec::List>(std::get<FillSpec>(loaded.sound().steps.at(0).action).data.form);
  CHECK(list.extents == extents);
  CHECK(list.ragged == ragged);
}

TEST_CASE("each word of a choice has its own value") {
  const Loaded loaded(R"(
kernels: {k: {source: "", access: {a: read, b: write, c: read_write}}}
memory: {m: {image: normalized, init: {file: f, format: png}}}
steps:
  - {run: k, args: [null, {local_bytes: 4}, {sampler: {coords: normalized, address: repeat, filter: linear}}]}
  - {save: m, to: f, format: table, timed: false}
)");
  const Pipeline& pipeline = loaded.sound();
  CHECK(pipeline.kernels[0].access[0].access == Access::read);
  CHECK(pipeline.kernels[0].access[1].access == Access::write);
  CHECK(pipeline.kernels[0].access[2].access == Access::read_write);
  CHECK(pipeline.memory[0].image == ImageValues::normalized);
  CHECK(std::get<DataSpec::File>(pipeline.memory[0].init->form).format == FileFormat::png);
  const std::vector<ArgumentSpec>& args = std::get<RunSpec>(pipeline.steps[0].action).launch.args;
  CHECK(std::holds_alternative<ArgumentSpec::Null>(args[0].value));
  CHECK(std::get<ArgumentSpec::Local>(args[1].value).in_bytes);
  const auto sampler = std::get<SamplerMode>(args[2].value);
  CHECK((sampler.normalized && sampler.linear && sampler.address == SamplerMode::Address::repeat));
  CHECK(std::get<SaveSpec>(pipeline.steps[1].action).format == FileFormat::table);
  CHECK(!pipeline.steps[1].timed);
}

TEST_CASE("documents are numbered, and one that is broken spares the others") {
  const Loaded loaded(
      "%YAML 1.2\n---\nsteps: [print: a]\n---\nsteps:\n\t- x\n...\n--- {name: own, steps: [print: c]}\n"
      "---\n{name: own, steps: [print: d]}\n---\n# nothing\n");
  std::string summary;
  for (const auto& each : loaded.file.pipelines) summary += each->name + (each->broken ? "! " : " ");
  CHECK(summary == "p#1 p#2! own own#4 ");
}

TEST_CASE("a later include wins, and the including file over all") {
  const Scratch scratch;
  scratch.write("lib/base.yaml", "params: {a: 1, b: 1, c: 1, d: 1}\nkernels: {k: {file: k.cl}}");
  scratch.write("lib/first.yaml", "include: base.yaml\nparams: {a: 2, b: 2, c: 2}");
  scratch.write("second.yaml", "params: {a: 3, b: 3}");
  const Loaded loaded("include: [lib/first.yaml, second.yaml]\nconstants: {a: 4}\nsteps: [run: k]",
                      scratch.path() / "p.yaml");
  const Pipeline& pipeline = loaded.sound();
  std::string values;
  for (const ValueDecl& each : pipeline.params)
    values += each.name.text + std::get<Expression>(each.value).spelling;
  CHECK(values == "d1c2b3");
  CHECK(pipeline.substitutions.constants.size() == 1);
  CHECK(pipeline.kernels.at(0).files.at(0).folder == scratch.path() / "lib");
}

TEST_CASE("only files that could run count in a folder") {
  const auto [text, is_runnable] = GENERATE(table<std::string, bool>({
      {"verify: [assert: 1]", true},
      {"params: {n: 1}\n---\nstreams: {}", true},
      {"a:\n\tb: 1", true},
      {"name: \xff", true},
      {"memory: {}\nstpes: []", true},
      {"kernels: {k: {file: k.cl}, steps: [run: k]}", true},
      {"memory: {a: {type: int, verify: [assert: 1]}}", true},
      {"params: {streams: {s: [run: k]}}", true},
      {"params: {steps: 10}\nkernels: {verify: {file: k.cl}}", false},
      {"params: {n: 1}", false},
      {"on:\n  push:\njobs: {build: {steps: [run: make]}}\nref: !ref x", false},
      {"", false},
  }));
  CAPTURE(text);
  CHECK(Loaded(text).file.is_runnable == is_runnable);
}

TEST_CASE("names that are used are known, apart from the sweep's own") {
  const Loaded loaded(
      "params: {n: 1}\nmemory: {a: {type: T, shape: w, init: 'R(uniform(0, 1))'}}\nsteps:\n- print: ${t}\n"
      "sweep: {n: [1, other], where: n > 0}");
  const auto& mentioned = loaded.sound().mentioned;
  CHECK(join({mentioned.begin(), mentioned.end()}, " ") == "R T seed t uniform w");
}

TEST_CASE("a flood of mistakes is cut short") {
  std::string text = "steps:\n";
  for (int k = 0; k < 1000; ++k) text += "- nonsense: 1\n";
  const std::vector<Diagnostic> found = Loaded(text).diagnostics.sorted();
  CHECK(found.size() == 200);
  CHECK(found.back().notes.back() == "the file's further mistakes are not shown");
}

}  // namespace clpipe::core
