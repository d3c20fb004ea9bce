#include <filesystem>
#include <utility>

#include "base/files.hpp"
#include "fuzz/targets.hpp"
#include "support/catch.hpp"

namespace clpipe::core {

TEST_CASE("the inputs kept from fuzzing break no rule") {
  const std::pair<const char*, void (*)(std::string_view)> targets[] = {{"loader", fuzz_loader},
                                                                        {"expression", fuzz_expression},
                                                                        {"includes", fuzz_includes},
                                                                        {"npy", fuzz_npy},
                                                                        {"table", fuzz_table}};
  for (const auto& [name, target] : targets) {
    size_t replayed = 0;
    for (const auto& entry :
         std::filesystem::directory_iterator(std::filesystem::path("tests/fuzz/inputs") / name)) {
      INFO(entry.path().string());
      CHECK_NOTHROW(target(read_file(entry.path(), 1 << 20)));
      ++replayed;
    }
    CHECK(replayed > 0);
  }
}

}  // namespace clpipe::core
