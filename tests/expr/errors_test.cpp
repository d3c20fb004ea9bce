#include <fstream>
#include <sstream>

#include "expr/world.hpp"
#include "support/catch.hpp"

namespace clpipe::core::test {
namespace {

/// What a line of errors.txt gives. `>` is one value, `=` an element formula, and `@` a region.
std::string error_text(char use, const std::string& text) {
  World world = small_world();
  return error_of([&] {
           if (use == '>') world.value(text);
           if (use == '=') world.elements(text, {"out", {2, 3}});
           if (use == '@') RegionFormula(parsed(text), world).evaluate(world);
         })
      .render();
}

TEST_CASE("each mistake gets the whole text that errors.txt gives for it") {
  std::ifstream file("tests/expr/errors.txt");
  std::vector<std::pair<std::string, std::string>> cases;
  for (std::string line; std::getline(file, line);) {
    if (line.find_first_of(">=@") == 0) {
      cases.emplace_back(line, "");
    } else if (!line.empty()) {
      cases.back().second += line + "\n";
    }
  }
  REQUIRE(cases.size() > 100);
  for (const auto& [line, wanted] : cases) CHECK(error_text(line[0], line.substr(2)) == wanted);
}

TEST_CASE("a caret finds its place past YAML's escapes and folded lines") {
  const auto file = std::make_shared<const SourceFile>("p.yaml", "assert: \"n +\n  \\tstpes\"\n");
  const SourceText source{"n + \tstpes", {file, 9, 13}};
  World world = small_world();
  CHECK(error_of([&] { Formula(parse_expression(source), world); }).where.brief() == "p.yaml:2");
}

TEST_CASE("names that the format keeps") {
  for (const char* name : {"i", "i3", "lane", "else", "nan", "pi", "uint8", "size"})
    CHECK(is_reserved(name) == (name[0] != 's'));
  for (const char* name : {"in", "sum", "i4", "_a1"}) CHECK((is_identifier(name) && !is_reserved(name)));
  for (const char* name : {"", "1a", "a-b", "é"}) CHECK(!is_identifier(name));
}

}  // namespace
}  // namespace clpipe::core::test
