#include "device/choose.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/diagnostic.hpp"
#include "base/function_ref.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

std::vector<size_t> devices_where(const std::vector<DeviceInfo>& devices,
                                  FunctionRef<bool(const DeviceInfo&)> fits) {
  std::vector<size_t> found;
  for (size_t k = 0; k < devices.size(); ++k) {
    if (fits(devices[k])) found.push_back(k);
  }
  return found;
}

/// Places in `devices`. `word` is in lower case.
std::vector<size_t> devices_meant(const std::vector<DeviceInfo>& devices, const std::string& word) {
  auto gpus = devices_where(devices, [](const DeviceInfo& each) { return each.is_gpu; });
  if (word == "gpu" || (word.empty() && !gpus.empty())) return gpus;
  if (word == "cpu") return devices_where(devices, [](const DeviceInfo& each) { return each.is_cpu; });
  if (word.empty() || word == "all") return devices_where(devices, [](const DeviceInfo&) { return true; });

  // A short number is an index, even one that is too high; a longer one, such as 4090, is part of a name.
  size_t index = 0;
  const char* const end = word.data() + word.size();
  if (word.size() < 3 && std::from_chars(word.data(), end, index).ptr == end) {
    return devices_where(devices, [&](const DeviceInfo& each) { return each.index == index; });
  }
  const auto holds = [&](const std::string& text) {
    return lower_case(text).find(word) != std::string::npos;
  };
  auto named = devices_where(devices, [&](const DeviceInfo& each) { return holds(each.name); });
  if (!named.empty()) return named;
  return devices_where(devices,
                       [&](const DeviceInfo& each) { return holds(each.platform) || holds(each.version); });
}

[[noreturn]] void no_such_device(const std::vector<DeviceInfo>& devices, std::string_view spec) {
  std::vector<std::string> words = {"gpu", "cpu", "all"};
  std::vector<std::string> listed;
  for (const DeviceInfo& device : devices) {
    listed.push_back(fmt::format("{}: {} ({}){}", device.index, device.name, device.platform,
                                 device.problem ? ", unusable: " + *device.problem : ""));
    std::string names = lower_case(fmt::format("{} {} {}", device.name, device.platform, device.version));
    std::ranges::replace(names, '-', ' ');
    for (const std::string_view word : split(names, ' ')) words.emplace_back(word);
  }
  const std::string word = lower_case(trim(spec));
  const std::vector<std::string> notes = {"the devices are:\n" + join(listed, "\n")};
  if (const std::vector<size_t> unusable = devices_meant(devices, word); !unusable.empty()) {
    const DeviceInfo& first = devices[unusable.front()];
    fail_run({}, fmt::format("device '{}' cannot be used: {}", first.name, first.problem.value_or("")),
             notes);
  }
  const bool is_known = word.size() < 3 || std::ranges::find(words, word) != words.end();
  fail_run({}, fmt::format("no device matches '{}'{}", spec, is_known ? "" : suggestion(word, words)), notes);
}

}  // namespace

std::vector<size_t> choose_devices(const std::vector<DeviceInfo>& devices, std::string_view spec,
                                   size_t local_rank) {
  const std::string word = lower_case(trim(spec));
  std::vector<DeviceInfo> usable = devices;
  std::erase_if(usable, [](const DeviceInfo& each) { return each.problem.has_value(); });
  // A GPU that only CUDA has must not take the place of a device that OpenCL has.
  std::vector<DeviceInfo> opencl = usable;
  std::erase_if(opencl, [](const DeviceInfo& each) { return each.backend != Backend::opencl; });
  if (word != "all" && !devices_meant(opencl, word).empty()) usable = std::move(opencl);
  std::vector<size_t> found = devices_meant(usable, word);
  if (found.empty()) no_such_device(devices, spec);
  if (word != "all") {
    const DeviceInfo& first = usable[found.front()];
    std::erase_if(found, [&](size_t k) {
      return usable[k].name != first.name || usable[k].platform != first.platform;
    });
    found = {found[local_rank % found.size()]};
  }
  for (size_t& k : found) k = usable[k].index;
  return found;
}

size_t choose_one_device(const std::vector<DeviceInfo>& devices, std::string_view spec) {
  const std::vector<size_t> found = choose_devices(devices, spec);
  if (found.size() > 1) fail_input({}, "this command uses one device; name it with -d, in place of 'all'");
  return found.front();
}

}  // namespace clpipe::core
