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

core::Placement placement_for(std::string_view choice, std::optional<core::Backend> asked) {
  if (const char* usual = std::getenv("CLPIPE_DEVICE"); choice.empty() && usual != nullptr) choice = usual;
  if (choice == "all") core::fail_input({}, "a Device is one device, so it cannot be 'all'");
  return core::place_on_chosen_device(choice, asked);
}

std::shared_ptr<DeviceState> open_state(const core::Placement& placement, core::Backend backend) {
  return std::make_shared<DeviceState>(core::open_device(placement.device_for(backend)), true);
}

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
  detail::guarded([&] {
    const core::Placement placement = detail::placement_for(choice, std::nullopt);
    state_ = detail::open_state(
        placement, placement.asked.value_or(placement.nearest_to(core::Backend::opencl).backend));
  });
}

Device::Device(std::string_view choice, Backend backend) {
  static_assert(static_cast<int>(Backend::cuda) == static_cast<int>(core::Backend::cuda));
  const auto asked = static_cast<core::Backend>(backend);
  state_ = detail::guarded([&] { return detail::open_state(detail::placement_for(choice, asked), asked); });
}

std::string Device::name() const { return state_->device->info().name; }

}  // namespace clpipe
