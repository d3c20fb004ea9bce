#include <atomic>
#include <cstdlib>
#include <vector>

#include "base/checked.hpp"
#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {
namespace {

namespace fs = std::filesystem;

TEST_CASE("text is trimmed, split and counted") {
  CHECK(trim(" \ta b\r\n") == "a b");
  CHECK(trim("  ").empty());
  CHECK(split("a,,b,", ',') == std::vector<std::string_view>{"a", "", "b", ""});
  CHECK(join({"", "a", "b"}, "-") == "-a-b");
  CHECK(lower_case("ÉA") == "Éa");
  CHECK(counted(1, "pass") + counted(2, "pass") + counted(0, "case") == "1 pass2 passes0 cases");
  CHECK(byte_size(1023) == "1023 B");
  CHECK(byte_size(uint64_t{3} << 29) == "1.5 GiB");
}

TEST_CASE("invalid UTF-8 is found, and nothing can steer a terminal") {
  CHECK(first_invalid_utf8("aé温😀") == std::string_view::npos);
  for (const char* text : {"a\xe9", "a\xc0\x80", "a\xed\xa0\x80", "a\xf4\x90\x80\x80", "a\xe6\xb8"}) {
    CHECK(first_invalid_utf8(text) == 1);
  }
  CHECK(printable("é\x1b[0m\t\r\xff\xc2\x9b") == "é\\x1b[0m\t\\x0d\\xff\\xc2\\x9b");
}

TEST_CASE("only a near miss gets a suggestion") {
  CHECK(suggestion("shpae", {"type", "shape"}) == "; did you mean 'shape'?");
  CHECK(nearest("N", {"m", "n"}) == "n");
  CHECK(nearest("colour", {"type", "shape"}).empty());
}

TEST_CASE("checked arithmetic sees overflow") {
  CHECK(checked_multiply(uint64_t{1} << 32, uint64_t{1} << 31) == uint64_t{1} << 63);
  CHECK(!checked_multiply(uint64_t{1} << 32, uint64_t{1} << 32));
  CHECK(!checked_add(~uint64_t{0}, 1));
  CHECK(ceil_div(~uint64_t{0}, 2) == uint64_t{1} << 63);
}

TEST_CASE("a digest tells where its fields end") {
  const auto digest = [](std::string_view first, std::string_view second) {
    Digest sum;
    sum.add_field(first);
    sum.add_field(second);
    return sum.hex();
  };
  CHECK(digest("ab", "c") == digest("ab", "c"));
  CHECK(digest("ab", "c") != digest("a", "bc"));
}

TEST_CASE("a diagnostic has a caret under the characters that it means") {
  const auto file = std::make_shared<const SourceFile>("p.yaml", "a: 1\r\né: wrong\r\n");
  CHECK(Diagnostic{Severity::error, {file, 10, 5}, "no", {"one\ntwo"}}.render() ==
        "p.yaml:2:4: error: no\n"
        "    2 | é: wrong\n"
        "      |    ^~~~~\n"
        "      = one\n"
        "        two\n");
  CHECK(Diagnostic{Severity::warning, {}, "hm"}.render() == "warning: hm\n");
  const auto wide = std::make_shared<const SourceFile>("p.yaml", std::string(100'000, 'x'));
  CHECK(Diagnostic{Severity::error, {wide, 50'000, 1}, "no"}.render().size() < 500);
}

TEST_CASE("diagnostics come once each, in order, and only input errors are kept") {
  const auto file = std::make_shared<const SourceFile>("p.yaml", "abc");
  Diagnostics found;
  found.warn({file, 2, 1}, "late");
  CHECK(!found.has_errors());
  for (int pass = 0; pass < 2; ++pass) CHECK(!found.attempt([&] { fail_input({file, 0, 1}, "early"); }));
  CHECK(!found.attempt([] { throw Unresolved(); }));
  CHECK(error_of([&] { found.attempt([] { fail_run({}, "broke"); }); }) == "broke");
  const std::vector<Diagnostic> sorted = found.sorted();
  REQUIRE(sorted.size() == 2);
  CHECK(sorted[0].message == "early");
  CHECK(found.has_errors());
}

TEST_CASE("a file appears whole or not at all") {
  const Scratch scratch;
  const fs::path path = scratch.path() / "new folder" / "a.txt";
  write_file(path, "old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  {
    AtomicFile abandoned(path);
    abandoned.append("half");
  }
  CHECK(read_file(path, 3) == "old");
  CHECK(std::distance(fs::directory_iterator(path.parent_path()), {}) == 1);

  fs::create_symlink(path, scratch.path() / "link");
  write_file(scratch.path() / "link", "newer");
  CHECK(read_file(path, 5) == "newer");
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(error_of([&] { read_file(path, 4); }).ends_with("is larger than the limit of 4 B"));
  CHECK(error_of([&] { read_file(scratch.path(), 4); }).ends_with("Is a directory"));
  CHECK(error_of([&] { write_file(path / "below", ""); }).starts_with("cannot write"));
}

TEST_CASE("parallel tasks each run once, and the first failure wins") {
  setenv("CLPIPE_THREADS", GENERATE("1", "8"), 1);
  std::vector<std::atomic<int>> runs(400);
  parallel_for(20, [&](size_t y) { parallel_for(20, [&](size_t x) { ++runs[20 * y + x]; }); });
  CHECK(std::count(runs.begin(), runs.end(), 1) == 400);
  const auto fail_from_7 = [](size_t k) {
    if (k >= 7) fail_input({}, std::to_string(k));
  };
  CHECK(error_of([&] { parallel_for(100, fail_from_7); }) == "7");
  unsetenv("CLPIPE_THREADS");
}

}  // namespace
}  // namespace clpipe::core
