#include <cstdlib>

#include "api/device_state.hpp"
#include "device/choose.hpp"
#include "opencl/devices.hpp"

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

Diagnostic publish(const core::Message& message) {
  return {message.severity == core::Severity::warning, message.file, message.line, message.column,
          message.text};
}

void throw_error(core::Fault fault, const std::vector<core::Message>& messages) {
  std::string text;
  std::vector<Diagnostic> diagnostics;
  for (const core::Message& message : messages) {
    text += message.rendered;
    diagnostics.push_back(publish(message));
  }
  if (text.ends_with('\n')) text.pop_back();
  throw Error(fault == core::Fault::input ? Error::Kind::input : Error::Kind::run, text,
              std::move(diagnostics));
}

}  // namespace detail

Device::Device(std::string_view choice) {
  if (const char* usual = std::getenv("CLPIPE_DEVICE"); choice.empty() && usual != nullptr) choice = usual;
  detail::guarded([&] {
    if (choice == "all") core::fail_input({}, "a Device is one device, so it cannot be 'all'");
    const size_t index = core::choose_devices(core::list_opencl_devices(), choice).front();
    state_ = std::make_shared<detail::DeviceState>(core::open_opencl_device(index), true);
  });
}

std::string Device::name() const { return state_->device->info().name; }

}  // namespace clpipe
