#include <clpipe/clpipe.hpp>
#include <csignal>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace {

using Verdict = clpipe::Case::Status;

constexpr const char* counting_pipeline = R"(
  params: {n: 0, stall: -1}
  steps:
    - print: began ${n}
    - record: {twice: 2 * n}
    - {loop: 10 ** 15 if n == stall else 0, steps: [set: {x: 1}]}
  verify: [{assert: n != 2, name: not two}]
  sweep: {n: range(4)}
)";

std::vector<Verdict> verdicts_of(const clpipe::Run& run) {
  std::vector<Verdict> verdicts;
  for (const clpipe::Case& each : run.cases()) verdicts.push_back(each.status());
  return verdicts;
}

struct Transcript final : clpipe::Observer {
  void on_start(size_t cases) override { text += std::to_string(cases) + " cases\n"; }
  void on_output(std::string_view /*device*/, std::string_view printed) override {
    text += printed;
    if (to_cancel != nullptr && printed.ends_with("began 1\n")) to_cancel->cancel();
  }
  void on_case(const clpipe::Case& result) override { text += result.id() + "\n"; }

  std::string text;
  clpipe::Suite* to_cancel = nullptr;
};

TEST_CASE("a session runs its own cases in any order") {
  const clpipe::core::Scratch scratch;
  Transcript transcript;
  clpipe::Session session({}, transcript);
  const std::vector<clpipe::Case> cases = session.list(scratch.write("p.yaml", counting_pipeline)).cases();
  CHECK(verdicts_of(session.run(cases.at(2))) == std::vector{Verdict::failed});
  CHECK(session.run(cases.at(0)).passed());
  CHECK(transcript.text == "1 cases\nbegan 2\np[n=2]\n1 cases\nbegan 0\np[n=0]\n");
  CHECK_THROWS_AS(clpipe::Session({}, transcript).run(cases[0]), clpipe::Error);
  CHECK_THROWS_AS(clpipe::Session(std::move(clpipe::Suite().add("p.yaml")), transcript), clpipe::Error);
}

TEST_CASE("a session runs a group's members for its case") {
  const clpipe::core::Scratch scratch;
  Transcript transcript;
  clpipe::Session session({}, transcript);
  const auto path = scratch.write("p.yaml",
                                  "params: {n: 1}\nsteps: [record: {twice: 2 * n}]\nsweep: {n: [1, 2]}\n"
                                  "across: {axis: n, verify: [assert: sum(twice) == 5]}");
  CHECK(verdicts_of(session.run(session.list(path).cases().at(2))) == std::vector{Verdict::failed});
}

TEST_CASE("a suite runs a sweep, and tells its observer in order") {
  const clpipe::core::Scratch scratch;
  Transcript transcript;
  const clpipe::Run run = clpipe::Suite()
                              .add_text(counting_pipeline, "p.yaml")
                              .sweep("n", "1,2")
                              .jobs(2)
                              .report("csv", scratch.path() / "r.csv")
                              .run(transcript);
  CHECK(transcript.text == "2 cases\nbegan 1\np[n=1]\nbegan 2\np[n=2]\n");
  CHECK(run.exit_status() == clpipe::ExitStatus::failed);
  const clpipe::Case second = run.cases().at(1);
  CHECK(second.params().at("n") == "2");
  CHECK(second.records().at("twice") == 4);
  CHECK(second.checks().at(0).name == "not two");
  CHECK(second.json().starts_with(R"({"id":"p[n=2]")"));
  CHECK(std::filesystem::exists(scratch.path() / "r.csv"));
  run.write("html", scratch.path() / "r.html");
  CHECK(std::filesystem::exists(scratch.path() / "r.html"));
  CHECK_THROWS_AS(run.write("pdf", scratch.path() / "r.pdf"), clpipe::Error);
}

TEST_CASE("a suite can be cancelled, runs again afterwards, and leaves signals alone") {
  // A driver that an earlier test has started may have set handlers of its own.
  const auto handlers = [] {
    std::vector<void (*)(int)> found;
    for (const int signal : {SIGPIPE, SIGCHLD, SIGHUP, SIGINT, SIGTERM}) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      found.push_back(action.sa_handler);
    }
    return found;
  };
  const auto before = handlers();
  clpipe::Suite suite;
  suite.add_text(counting_pipeline).set("stall", "1");
  Transcript transcript;
  transcript.to_cancel = &suite;
  const clpipe::Run cancelled = suite.run(transcript);
  CHECK(verdicts_of(cancelled) ==
        std::vector{Verdict::passed, Verdict::not_run, Verdict::not_run, Verdict::not_run});
  CHECK(cancelled.exit_status() == clpipe::ExitStatus::broke);
  CHECK(verdicts_of(suite.timeout(2).run()) ==
        std::vector{Verdict::passed, Verdict::error, Verdict::failed, Verdict::passed});
  CHECK((handlers() == before));
}

TEST_CASE("a suite lists, filters and shards") {
  clpipe::Suite suite;
  suite.add_text(counting_pipeline, "p.yaml");
  CHECK(suite.list().cases().size() == 4);
  CHECK(suite.shard("2/2").list().cases().at(1).id() == "p[n=3]");
  CHECK(suite.shard("1/1").filter("=2").list().cases().at(0).id() == "p[n=2]");
}

TEST_CASE("a mistake in a suite's options is thrown, and one in a pipeline is a result") {
  CHECK_THROWS_AS(clpipe::Suite().jobs(0), clpipe::Error);
  CHECK_THROWS_AS(clpipe::Suite().timeout(-1), clpipe::Error);
  CHECK_THROWS_AS(clpipe::Suite().shard("3/2"), clpipe::Error);
  CHECK_THROWS_AS(clpipe::Suite().add_text("").add_text(""), clpipe::Error);
  CHECK_THROWS_AS(clpipe::Suite().add_text(counting_pipeline).set("m", "1").run(), clpipe::Error);
  const clpipe::Run run = clpipe::Suite().add_text("stepz: []").run();
  CHECK(run.exit_status() == clpipe::ExitStatus::wrong_input);
  CHECK(run.cases().at(0).diagnostics().at(0).line == 1);
}

}  // namespace
