#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "api/device_state.hpp"
#include "backends/backends.hpp"

namespace clpipe {
namespace detail {

DeviceState::DeviceState(std::shared_ptr<core::Device> opened, bool use_disk_cache)
    : device(std::move(opened)),
      runtime(*device, use_disk_cache),
      queues(device->info(), std::array{&runtime.queue(0, false)}) {}

core::Scalar scalar_of(ScalarType type) {
  auto scalar = core::Scalar::i8;
  while (core::size_of(scalar) != type.size || core::is_real(scalar) != type.is_real ||
         core::is_unsigned(scalar) == type.is_signed) {
    scalar = static_cast<core::Scalar>(static_cast<int>(scalar) + 1);
  }
  return scalar;
}

}  // namespace detail

Device::Device(std::string_view choice) {
  if (const char* usual = std::getenv("CLPIPE_DEVICE"); choice.empty() && usual != nullptr) choice = usual;
  detail::guarded([&] {
    if (choice == "all") core::fail_input({}, "a Device is one device, so it cannot be 'all'");
    state_ = std::make_shared<detail::DeviceState>(core::open_chosen_device(choice), true);
  });
}

std::string Device::name() const { return state_->device->info().name; }

}  // namespace clpipe
