#include "report/annotations.hpp"
#include "report/csv.hpp"
#include "report/progress.hpp"
#include "support/catch.hpp"

namespace clpipe::core {
namespace {

TEST_CASE("a CSV cell is never a formula, and a number stays a number") {
  const std::vector<std::pair<std::string, std::string>> table = {
      {"", ""},
      {"plain", "plain"},
      {"=1+1", "'=1+1"},
      {" @sum", "' @sum"},
      {"+cmd", "'+cmd"},
      {"-1+1", "'-1+1"},
      {"-1.5e3", "-1.5e3"},
      {"\tx", "\"'\tx\""},
      {"\r=1", "\\x0d=1"},
      {"a;=1", "\"a;=1\""},
      {"a \"b\"\n", "\"a \"\"b\"\"\n\""},
  };
  for (const auto& row : table) CHECK(csv_cell(row.first) == row.second);
}

TEST_CASE("an annotation is one escaped line, and marks a place once") {
  const CaseResult failed{.id = "p[a=1,b=2]",
                          .status = Status::failed,
                          .checks = {{.name = "u",
                                      .file = "p.yaml",
                                      .line = 7,
                                      .status = Status::failed,
                                      .explanation = {"5% differ", "::x"}}}};
  Annotations annotations;
  CHECK(annotations.of(failed) ==
        "::error file=p.yaml,line=7,title=p[a=1%2Cb=2]::p.yaml:7: check 'u' failed: 5%25 differ%0A  ::x\n");
  CHECK(annotations.of(failed).empty());

  CaseResult expected = failed;
  expected.status = Status::xfailed;
  CHECK(Annotations().of(expected).empty());
  CHECK(annotations.of(
            CaseResult{.id = "q", .file = "q.yaml", .line = 1, .status = Status::error, .message = "died"}) ==
        "::error file=q.yaml,line=1,title=q::died\n");
}

TEST_CASE("progress tells the time left from cases, or from a loop") {
  CHECK(progress_line({.cases = 3, .seconds = 1, .id = "p"}) == "[0/3] p");
  CHECK(progress_line({.cases = 200, .done = 50, .wrong = 2, .seconds = 10, .id = "p"}) ==
        "[50/200] 2 wrong, about 30 s left: p");
  CHECK(progress_line(
            {.cases = 1, .seconds = 99, .id = "p", .passes = 1000, .passes_done = 250, .loop_seconds = 60}) ==
        "[0/1] pass 251/1000, about 3.0 min left: p");
}

}  // namespace
}  // namespace clpipe::core
