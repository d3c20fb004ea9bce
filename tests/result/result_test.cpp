#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "base/wire.hpp"
#include "result/fields.hpp"
#include "result/json.hpp"
#include "result/json_writer.hpp"
#include "result/verdict.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

/// No member has its default.
CaseResult full_result() {
  const Mismatch mismatch{999, "u[3, 7].x", Number::of_real(7), Number::of_real(-endless), true};
  const Timing timing{1e-3, 2e-5, 9e-4, 31};
  return {.id = "a \"b\"\\\n\x01 é 漢[n=1]",
          .file = "my kernels/a.yaml",
          .line = 3,
          .params = {{"z", Number::of_long(std::numeric_limits<int64_t>::min())},
                     {"Real", "float"},
                     {"big", Number::of_ulong(std::numeric_limits<uint64_t>::max())},
                     {"on", Number::of_bool(true)},
                     {"a", Number::of_real(0.1)}},
          .device = "gpu",
          .backend = Backend::cuda,
          .status = Status::error,
          .fault = Fault::driver,
          .unchecked = true,
          .message = "why",
          .messages = {{Severity::warning, "k.cl", 4, 5, "text", "k.cl:4:5: warning: text\n"}},
          .checks = {{"u",
                      "a.yaml",
                      15,
                      Status::failed,
                      64,
                      2,
                      {mismatch, mismatch},
                      mismatch,
                      "t = 3",
                      {"a", "b"},
                      Preview{2, 1, 20, 1, {0.1F, 3e38F}, {std::nanf(""), -0.0F}, {1, 0}}}},
          .records = {{"whole", Number::of_real(4)}, {"tiny", Number::of_real(5e-324)}},
          .output = "line\n",
          .counts = {1, 2, 3, 4, 5, 6},
          .seconds = {0.5, 1e-7, 3, 1.0 / 3},
          .written = {{"/out.npy", "abc"}},
          .inputs = {"/in.npy"},
          .timeline =
              Timeline{{"left"}, {{"k", "launch", 0, 1ULL << 62, (1ULL << 62) + 1, 7, 8}}, {{0, 0, "a"}}, 9},
          .bench = BenchResult{timing, {{"k", 10, 11, timing, 2e9}}},
          .aim = 0.1,
          .rerun = "clpipe run a.yaml"};
}

RunResult through_json(const RunResult& run) {
  const Scratch scratch;
  AtomicFile file(scratch.path() / "r.json");
  write_json(run, file);
  file.commit();
  return read_json(scratch.path() / "r.json");
}

/// For comparing. The wire form would not do, since it holds the padding of optional numbers.
template <class T>
std::string as_json(const T& value) {
  std::string text;
  JsonWriter(text).put(value);
  return text;
}

RunResult run_with(const std::vector<Status>& statuses, Fault fault = Fault::run) {
  RunResult run{.seconds = 0.44};
  for (const Status status : statuses) run.cases.push_back({.status = status, .fault = fault});
  return run;
}

TEST_CASE("a result survives JSON bit for bit") {
  const RunResult run{
      std::vector(300, full_result()), 1.5, true, {{.text = "lost"}}, Shard{2, 3, 900, "f00d"}};
  const RunResult back = through_json(run);
  CHECK(as_json(back) == as_json(run));
  CHECK((as_json(back.cases) == as_json(run.cases)));
  CHECK(back.cases.back().seconds.verify == 1.0 / 3);
  CHECK(back.cases.back().aim == 0.1);
  CHECK(back.cases.back().records[0].second == Number::of_real(4));
  CHECK(back.cases.back().checks[0].worst->element == "u[3, 7].x");
  CHECK(through_json({}).cases.empty());
}

TEST_CASE("a staged file's hidden name goes to the parent, and into no report") {
  const CaseResult result{.written = {{.path = "/out.npy", .digest = "abc", .staged = "/.part"}}};
  CHECK(unpack<CaseResult>(pack(result)).written[0].staged == "/.part");
  CHECK(through_json({{result}}).cases[0].written[0].staged.empty());
}

TEST_CASE("stray bytes become replacement characters in JSON") {
  CHECK(through_json({{{.id = "a\xff"}}}).cases[0].id == "a\xef\xbf\xbd");
}

TEST_CASE("the wire form is exact, and any part of it alone is refused") {
  const std::string bytes = pack(full_result());
  const auto back = unpack<CaseResult>(bytes);
  CHECK(back.id == full_result().id);
  CHECK(back.params == full_result().params);
  CHECK(back.bench->kernels[0].time.samples == 31);
  CHECK((pack(back) == bytes));
  for (size_t size = 0; size < bytes.size(); ++size) {
    REQUIRE(error_of([&] { unpack<CaseResult>(bytes.substr(0, size)); }) != "no error");
  }
}

TEST_CASE("what is not a result is refused with the reason") {
  const std::string start = R"({"version": 1, "cases": [{"id": "a", "status": "passed", )";
  const std::vector<std::pair<std::string, std::string>> table = {
      {"", "not JSON"},
      {start, "cut short"},
      {"[]", "no 'version'"},
      {R"({"version": 1, "cases": [3]})", "list of 'cases'"},
      {R"({"version": 2, "cases": []})", "version is 2"},
      {R"({"version": 1, "cases": [{"id": "a"}]})", "no 'id' or 'status'"},
      {R"({"version": 1, "cases": [{"id": "a", "status": "fine"}]})", "'status' has"},
      {start + R"("line": -1}]})", "'line' has"},
      {start + R"("records": {"a": "b"}}]})", "'records' has"},
      {start + R"("checks": [{"preview": {"columns": 9, "rows": 9}}]}]})", "damaged"},
      {start + R"("timeline": {"waits": [{"from": 1}]}}]})", "damaged"},
      {std::string(100000, '['), "too deeply"},
  };
  const Scratch scratch;
  for (const auto& row : table) {
    const std::string message = error_of([&] { read_json(scratch.write("r.json", row.first)); });
    INFO(message);
    CHECK(message.find("r.json") != std::string::npos);
    CHECK(message.find(row.second) != std::string::npos);
  }
  CHECK(read_json(scratch.write("r.json", start + R"("later": [{}]}], "more": [{}]})")).cases.size() == 1);
}

TEST_CASE("the exit status is that of the first rule that applies") {
  using enum Status;
  CHECK(exit_status(run_with({passed, failed, error}, Fault::input)) == ExitStatus::wrong_input);
  CHECK(exit_status(run_with({passed, failed, error})) == ExitStatus::broke);
  CHECK(exit_status(run_with({passed, failed, not_run})) == ExitStatus::failed);
  CHECK(exit_status(run_with({passed, not_run})) == ExitStatus::broke);
  CHECK(exit_status(run_with({skipped})) == ExitStatus::nothing_ran);
  CHECK(exit_status(run_with({})) == ExitStatus::nothing_ran);
  CHECK(exit_status(run_with({skipped, xfailed})) == ExitStatus::success);
  CHECK(exit_status({.shard = Shard{2, 2, 1}}) == ExitStatus::success);
  CHECK(exit_status({.cases = {{.status = failed}}, .interrupted = true}) == ExitStatus::broke);
  CHECK(exit_status({.cases = {{.status = passed}}, .errors = {Message()}}) == ExitStatus::broke);
}

TEST_CASE("the summary counts each status") {
  using enum Status;
  RunResult run = run_with({not_run, passed, passed, failed, error, error, skipped, xfailed});
  run.cases[1].unchecked = true;
  CHECK(summary_line(run) ==
        "2 passed (1 unchecked), 1 failed, 2 errors, 1 skipped, 1 xfailed, 1 not_run in 0.4 s");
  CHECK(summary_line({}) == "no cases in 0.00 s");
}

}  // namespace
}  // namespace clpipe::core
