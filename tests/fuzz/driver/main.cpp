#include <cstddef>
#include <cstdint>

#include "fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  clpipe::core::CLPIPE_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
