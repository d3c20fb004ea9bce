#include <fmt/core.h>

#include <clpipe/kernel.hpp>

#include <utility>
#include "api/array_state.hpp"
#include "base/text.hpp"
#include "data/elements.hpp"
#include "data/poison.hpp"

namespace clpipe::detail {

ArrayState::ArrayState(std::shared_ptr<DeviceState> home, core::Scalar scalar, size_t count)
    : device(std::move(home)),
      storage(*device->device, device->queues, {"an array", scalar, {count}}),
      poison(core::Poison().element(scalar, 0)) {}

void ArrayState::send(bool keep) {
  const bool spares_upload = !keep && host_is_newer && !storage.is_shared();
  if ((is_blank || spares_upload) && storage.size() > 0) storage.fill_on_device(storage.all(), poison, false);
  storage.send();
  is_blank = false;
  host_is_newer = false;
}

std::shared_ptr<ArrayState> make_array(const Device& device, ScalarType type, size_t count) {
  return guarded([&] {
    const core::DeviceInfo& info = device.state()->device->info();
    if (count > info.max_allocation / type.size) {
      core::fail_run(
          {}, fmt::format("an array of {} elements is more than the {} that one buffer of {} can hold", count,
                          core::byte_size(info.max_allocation), info.name));
    }
    return std::make_shared<ArrayState>(device.state(), scalar_of(type), count);
  });
}

const void* read_array(ArrayState& array) {
  if (array.is_blank) return edit_array(array, true);
  return guarded([&] { return array.storage.read(array.storage.all()); });
}

void* edit_array(ArrayState& array, bool keep) {
  return guarded([&] {
    core::Storage& storage = array.storage;
    std::byte* const host = keep ? storage.modify(storage.all()) : storage.overwrite(storage.all());
    if (std::exchange(array.is_blank, false) && keep) core::tile(array.poison, {host, storage.size()});
    array.host_is_newer = true;
    return host;
  });
}

}  // namespace clpipe::detail
