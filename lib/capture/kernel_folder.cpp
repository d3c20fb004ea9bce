#include "capture/kernel_folder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/backends.hpp"
#include "base/files.hpp"
#include "tools/source_outline.hpp"

namespace clpipe::core {

std::optional<Type> CapturedProgram::struct_of(const Parameter& parameter) {
  if (parameter.size == 0) return std::nullopt;
  const auto [entry, is_new] = structs.try_emplace(parameter.type_name);
  if (is_new) entry->second = SourceOutline(built->source()).declared_struct(*built, parameter);
  return entry->second;
}

const std::vector<std::string>& KernelFolder::files_of(RecordedProgram program, const std::string& kernel) {
  program.options.clear();
  const auto [entry, is_new] = files_.try_emplace(program);
  if (!is_new) return entry->second;
  const std::string stem = stems_.take(kernel);
  const std::string folder = program.headers.empty() ? "kernels/" : "kernels/" + stem + "/";
  for (const auto& [name, text] : program.headers) write_file(top_ / folder / name, text);
  for (const std::string& unit : program.units) {
    std::string path = folder + stem;
    if (program.units.size() > 1) path += fmt::format(".{}", entry->second.size() + 1);
    while (std::filesystem::exists(top_ / (path + ".cl"))) path += ".main";
    write_file(top_ / entry->second.emplace_back(path + (program.is_spirv ? ".spv" : ".cl")), unit);
  }
  return entry->second;
}

CapturedProgram& KernelFolder::add(const RecordedProgram& program, const RecordedKernel& kernel) {
  if (!device_) {
    // A sub-device, or a driver that only the program could load, has no match here.
    const bool is_here = std::ranges::count(list_devices(), kernel.device, &DeviceInfo::name) > 0;
    const std::string& choice = choice_.empty() && is_here ? kernel.device : choice_;
    device_ = open_device(place_on_chosen_device(choice, Backend::opencl).device_for(Backend::opencl));
    cache_ = std::make_unique<ProgramCache>(*device_, true);
  }
  const std::vector<std::string>& files = files_of(program, kernel.name);
  const auto [entry, is_new] = programs_.try_emplace({files.front(), program.options});
  CapturedProgram& added = entry->second;
  if (!is_new) return added;
  added.files = files;
  added.options = program.options;
  ProgramSpec spec{.options = program.options};
  for (const std::string& file : files) spec.pieces.push_back({.path = top_ / file});
  try {
    Diagnostics warnings;
    added.built = cache_->get(spec, warnings).program;
  } catch (const Error& error) {
    const Location& where = error.diagnostic().where;
    added.error = error.what();
    if (where.file) added.error += fmt::format(", at line {}", where.line());
  }
  return added;
}

}  // namespace clpipe::core
