#include "program/cache.hpp"

#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "program/disk_cache.hpp"
#include "support/catch.hpp"
#include "support/program_specs.hpp"
#include "support/recording_device.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {
namespace {

namespace fs = std::filesystem;

struct CacheFixture {
  CacheFixture() {
    setenv("CLPIPE_CACHE_DIR", (scratch.path() / "cache").c_str(), 1);
    device.add_kernel("put(int* out, const float4* restrict src, local char* spare, ulong n)", {});
    scratch.write("value.h", "1");
  }

  /// As a new process would find it.
  bool compiles(bool use_disk_cache = true) {
    const auto [program, compiled] = ProgramCache(device, use_disk_cache).get(spec, warnings);
    CHECK(program->signatures().at(0).to_string() ==
          "put(__global int* out, __global const float4* restrict src, __local char* spare, ulong n)");
    return compiled;
  }

  fs::path only_entry() const { return fs::directory_iterator(scratch.path() / "cache/programs")->path(); }

  Scratch scratch;
  RecordingDevice device;
  Diagnostics warnings;
  ProgramSpec spec = spec_of_file(scratch.write("k.cl", "void put();\n#include \"value.h\"\n"), {{"N", "1"}});
};

TEST_CASE("a spec that was seen before reads no file, and repeats its warnings or its error") {
  CacheFixture given;
  ProgramCache library(given.device, false);
  given.device.build_log = "<kernel>:4:6: warning: odd";
  const auto first = library.get(given.spec, given.warnings);
  fs::remove(given.spec.pieces[0].path);
  Diagnostics again;
  const auto second = library.get(given.spec, again);
  CHECK((first.compiled && !second.compiled && first.program == second.program));
  CHECK(again.sorted().at(0).message == "odd");

  given.device.builds_fail = true;
  given.device.build_log = "<kernel>:3:1: error: bad";
  for (int time = 0; time < 2; ++time)
    CHECK(error_of([&] { library.get(spec_of_text("x"), again); }) == "bad");
  CHECK(given.device.counts.source_builds == 2);
}

TEST_CASE("a driver's failure is not remembered, and memory is bounded") {
  CacheFixture given;
  ProgramCache library(given.device, false);
  given.device.failing_call = 1;
  CHECK(error_of([&] { library.get(given.spec, given.warnings); }) == "call 1, to build, failed as planned");
  const std::weak_ptr<BuiltProgram> first = library.get(given.spec, given.warnings).program;
  CHECK(!first.expired());
  for (int k = 0; k < 300; ++k) library.get(spec_of_text(std::to_string(k)), given.warnings);
  CHECK(first.expired());
}

TEST_CASE("the disk cache notices everything that can change a program") {
  CacheFixture given;
  const std::vector<std::function<void()>> changes = {
      [] {},
      [&] { given.scratch.write("value.h", "2"); },
      [&] { given.scratch.write("k.cl", "void put();\n#include <later.h>\n"); },
      [&] { given.scratch.write("later.h", ""); },
      [&] { given.spec.substitutions[0].text = "2"; },
      [&] { given.spec.substitutions[0].text.reset(); },
      [&] { given.spec.options = "-cl-fast-relaxed-math"; },
      [&] { given.spec.options += " -DA"; },
      [&] { given.device.compiler_settings.identity += " updated"; }};
  for (size_t k = 0; k < changes.size(); ++k) {
    CAPTURE(k);
    changes[k]();
    CHECK(given.compiles());
    CHECK(!given.compiles());
  }
  CHECK(given.compiles(false));
}

TEST_CASE("some programs are never cached") {
  CacheFixture given;
  SECTION("its includes cannot be listed") { given.spec = spec_of_text("#include_next <a.h>"); }
  SECTION("it tells the time") { given.spec = spec_of_text("__TIME__"); }
  SECTION("the driver is told to add a header") {
    given.device.compiler_settings.identity += "FLAGS=-include v.h";
  }
  SECTION("it has variables") { given.device.programs_have_variables = true; }
  SECTION("the driver refuses the binary") { given.device.takes_binaries = false; }
  SECTION("the folder cannot be made") { given.scratch.write("cache", "a file"); }
  CHECK(given.compiles());
  CHECK(given.compiles());
}

TEST_CASE("a program is cached though the driver counts its constants as variables") {
  CacheFixture given;
  given.device.counts_constants = true;
  CHECK(given.compiles());
  CHECK(!given.compiles());
}

TEST_CASE("a large program gets a slow binary only when it comes back") {
  CacheFixture given;
  given.device.compiler_settings.binaries_are_slow = true;
  for (int k = 0; k < 20; ++k) given.device.add_kernel(fmt::format("other{}()", k), {});
  CHECK(given.compiles());
  CHECK(given.compiles());
  CHECK(!given.compiles());
}

TEST_CASE("a damaged entry is compiled again and mended") {
  CacheFixture given;
  given.compiles();
  const fs::path entry = given.only_entry();
  SECTION("cut short") { fs::resize_file(entry, fs::file_size(entry) - 1); }
  SECTION("empty") { fs::resize_file(entry, 0); }
  SECTION("one byte changed") { std::fstream(entry).seekp(60).put('#'); }
  SECTION("a link to a user's file") {
    fs::remove(entry);
    fs::create_symlink(given.scratch.path() / "value.h", entry);
  }
  CHECK(given.compiles());
  CHECK(!given.compiles());
  CHECK(fs::file_size(given.scratch.path() / "value.h") == 1);
}

std::string entry_key(int number) { return fmt::format("{:032}", number); }

TEST_CASE("the cache drops what has gone longest unused, and nothing that is not its own") {
  const Scratch scratch;
  const auto notes = scratch.write("notes.txt", std::string(5000, 'x'));
  const DiskCache cache(scratch.path(),
                        GENERATE(DiskCache::Bounds{.entries = 3}, DiskCache::Bounds{.bytes = 3500}));
  for (int k = 0; k < 3; ++k) {
    cache.store(entry_key(k), std::string(1000, 'x'));
    fs::last_write_time(scratch.path() / entry_key(k),
                        fs::file_time_type::clock::now() - std::chrono::hours(9 - k));
  }
  CHECK(cache.load(entry_key(0)));
  cache.store(entry_key(3), std::string(1000, 'x'));
  for (int k = 0; k < 4; ++k) CHECK(cache.load(entry_key(k)).has_value() == (k != 1));
  CHECK(fs::exists(notes));
}

TEST_CASE("a reader among writers always finds a whole entry") {
  const Scratch scratch;
  const DiskCache cache(scratch.path(), {});
  cache.store(entry_key(0), std::string(100'000, 'a'));
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> users;
  for (const char letter : {'a', 'b', 'c'}) {
    users.emplace_back([&, letter] {
      for (int pass = 0; pass < 30; ++pass) {
        cache.store(entry_key(0), std::string(100'000, letter));
        const std::string found = cache.load(entry_key(0)).value_or("?");
        if (found != std::string(100'000, found[0])) ++wrong;
      }
    });
  }
  users.clear();
  CHECK(wrong == 0);
}

TEST_CASE("the recording device computes, and logs a part by its whole buffer") {
  using Kind = RecordingDevice::Command::Kind;
  RecordingDevice device;
  device.add_kernel("add(const int* a, int* b, int by)", [](const RecordingDevice::Launch& launch) {
    launch.buffer<int>(1)[0] = launch.buffer<int>(0)[0] + launch.value<int>(2);
  });
  Diagnostics warnings;
  const auto program = ProgramCache(device, false).get(spec_of_text(""), warnings).program;
  const auto kernel = program->make_kernel(program->signatures()[0]);
  const auto a = device.make_buffer(4);
  const auto b = device.make_buffer(32);
  const auto part = device.make_part(*b, {16, 32});
  const auto first = device.make_queue(false);
  const auto second = device.make_queue(false);
  const int two = 2;
  Token filled;
  first->fill(*a, {0, 4}, std::as_bytes(std::span(&two, 1)), &filled);
  second->wait(filled);
  Launch launch{kernel.get(), {}, {Launch::Memory(a.get()), Launch::Memory(part.get())}};
  CHECK_THROWS_AS(second->launch(launch, nullptr), std::logic_error);
  launch.arguments.emplace_back(Launch::value_of(two));
  second->launch(launch, nullptr);
  int sum = 0;
  second->read(
      *b, {16, 20}, 4, [&](size_t, std::span<const std::byte> got) { std::memcpy(&sum, got.data(), 4); },
      nullptr);
  CHECK(sum == 4);
  REQUIRE(device.log.size() == 4);
  CHECK((device.log[1].kind == Kind::wait && device.log[1].queue == 1 && device.log[1].awaited == 0));
  REQUIRE(device.log[2].writes.size() == 1);
  CHECK((device.log[2].writes[0].buffer == 1 && device.log[2].writes[0].bytes == Range{16, 32}));
}

}  // namespace
}  // namespace clpipe::core
