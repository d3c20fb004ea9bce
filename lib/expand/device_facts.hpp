#pragma once

#include <optional>
#include <string_view>

#include "base/diagnostic.hpp"
#include "data/number.hpp"
#include "device/device_info.hpp"

namespace clpipe::core {

// With no device, these find the mistakes in a name and then throw Unresolved.

/// `device.NAME`.
Number fact_of(const DeviceInfo* device, std::string_view name, const Location& where);

/// The same for `device.name` and the other texts, by their whole spelling; empty for anything else.
std::optional<std::string> text_fact_of(const DeviceInfo* device, std::string_view name);
/// Whether the device has the extension or feature; empty if `name` does not look like one.
std::optional<bool> has_extension(const DeviceInfo* device, std::string_view name, const Location& where,
                                  Diagnostics& warnings);

}  // namespace clpipe::core
