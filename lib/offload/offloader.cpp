#include "offload/offloader.hpp"

namespace clpipe::core {

struct Offloader::State {};

Offloader::Offloader(Device& /*device*/, ProgramLibrary& /*programs*/) {}

Offloader::~Offloader() = default;

bool Offloader::fill(const OffloadTask& /*task*/, OffloadSite& /*site*/) { return false; }

bool Offloader::all_match(const OffloadTask& /*task*/, const Tolerance& /*tolerance*/,
                          OffloadSite& /*site*/) {
  return false;
}

}  // namespace clpipe::core
