#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "process/channel.hpp"
#include "suite/case_progress.hpp"
#include "suite/detail_budget.hpp"
#include "suite/written_files.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {
namespace {

TEST_CASE("frames that arrive a byte at a time come out whole") {
  std::string bytes;
  append_frame(bytes, FrameKind::setup, "");
  append_frame(bytes, FrameKind::task, "second");
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  FrameReader reader;
  std::vector<std::string> payloads;
  for (const char byte : bytes) {
    REQUIRE(write(writing.get(), &byte, 1) == 1);
    REQUIRE(reader.fill(reading.get()));
    while (const auto frame = reader.next()) payloads.emplace_back(frame->payload);
  }
  CHECK((payloads == std::vector<std::string>{"", "second"}));
  writing = Descriptor();
  CHECK_FALSE(reader.fill(reading.get()));
}

TEST_CASE("a loss names the step reached, even where another step once had its address") {
  const SharedStatus status;
  ProgressWriter observer(*status);
  const CaseProgress& progress = CaseProgress::in(*status);
  const Loss timeout{Loss::Cause::timeout, "timed out after 2 s"};
  const auto file = std::make_shared<const SourceFile>("p.yaml", "a\nb\nc\n");
  StepInfo launch{"run first", {file, 0, 1}};
  const StepInfo check{"assert", {file, 4, 1}};
  observer.reset();
  observer.on_launch(launch);

  observer.reset();
  CHECK(loss_message(timeout, progress).text ==
        "the case timed out after 2 s while building its kernels or evaluating its declarations");
  launch = {"run second", {file, 2, 1}};
  observer.on_phase(Phase::steps);
  observer.on_pass(4, 9);
  observer.on_launch(launch);
  CHECK(loss_message(timeout, progress).text == "the case timed out after 2 s at 'run second', pass 5 of 9");
  observer.on_phase(Phase::verify);
  observer.on_step(check);
  const Message message = loss_message({Loss::Cause::crash, "crashed with SIGSEGV", SIGSEGV}, progress);
  CHECK(message.text ==
        "the case crashed with SIGSEGV at 'assert'; the last kernel submitted was 'run second' on line 2");
  CHECK(message.line == 3);
}

TEST_CASE("a run keeps a bounded amount of detail") {
  const CheckResult check{.status = Status::failed,
                          .mismatches = 5,
                          .first = std::vector<Mismatch>(5),
                          .explanation = {"summary", std::string(100000, 'x')},
                          .preview = Preview()};
  const Timeline timeline{{"main"}, std::vector<Timeline::Command>(1500), {{0, 1499, "a"}}};
  DetailBudget budget;
  size_t previews = 0;
  size_t commands = 0;
  CaseResult result;
  for (int k = 0; k < 200; ++k) {
    result = {.checks = {check}, .timeline = timeline};
    budget.trim(result);
    previews += result.checks[0].preview ? 1 : 0;
    commands += result.timeline->commands.size();
    REQUIRE(result.timeline->commands.size() + result.timeline->left_out == 1500);
    REQUIRE(result.timeline->waits.empty() == (result.timeline->left_out > 0));
  }
  CHECK(previews == 100);
  CHECK(commands == 200000);
  CHECK(result.checks[0].explanation == std::vector<std::string>{"summary"});
  CHECK(result.checks[0].mismatches == 5);

  std::string output;
  for (int k = 0; k < 100; ++k) budget.capture(output, std::string(99999, 'x') + "\n");
  CHECK(output.size() < 5000000);
  CHECK(output.ends_with("x\n[further output is left out]\n"));
}

TEST_CASE("only a case's last save to a path can conflict") {
  std::vector<CaseResult> cases = {
      {.id = "a", .status = Status::passed, .written = {{"/x", "early"}, {"/x", "same"}}},
      {.id = "b", .status = Status::passed, .written = {{"/x", "same"}, {"/y", "one"}}}};
  refuse_conflicting_writes(cases);
  CHECK(cases[1].status == Status::passed);
  cases.push_back({.id = "c", .status = Status::failed, .written = {{"/y", "two"}}});
  refuse_conflicting_writes(cases);
  CHECK(cases[1].status == Status::error);
  CHECK(cases[0].status == Status::passed);
  CHECK(cases[2].message == "'b' and 'c' write different bytes to '/y'");
}

TEST_CASE("a golden file that cannot be committed is an error of each case that wrote it") {
  const Scratch scratch;
  const std::string target = scratch.write("folder/inside", "").parent_path();
  std::vector<CaseResult> cases;
  GoldenFiles files;
  for (const char* hidden : {"first", "second"}) {
    cases.push_back(
        {.status = Status::passed, .written = {{target, "digest", "new", scratch.write(hidden, "bytes")}}});
    files.adopt(cases.back());
  }
  files.commit(cases);
  CHECK(std::ranges::count(cases, Status::error, &CaseResult::status) == 2);
  CHECK(cases[1].fault == Fault::run);
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 1);
}

}  // namespace
}  // namespace clpipe::core
