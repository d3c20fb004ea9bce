#include "opencl/driver_checks.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

namespace fs = std::filesystem;

std::string variable_or(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

/// Why `library` is no use as a driver, or nothing. It stays loaded, as it does in the OpenCL loader.
std::optional<std::string> load_failure(const std::string& library) {
  void* const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle != nullptr && dlsym(handle, "clGetExtensionFunctionAddress") != nullptr) return std::nullopt;
  const char* const reason = dlerror();
  return reason != nullptr ? reason : "it is not an OpenCL driver";
}

}  // namespace

std::vector<fs::path> icd_files() {
  const fs::path usual = variable_or("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const fs::path vendors = variable_or("OCL_ICD_VENDORS", usual);
  std::error_code unreadable;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(vendors, unreadable)) {
    if (entry.path().extension() == ".icd") files.push_back(entry.path());
  }
  if (unreadable && vendors.extension() == ".icd")
    return {fs::exists(usual / vendors, unreadable) ? usual / vendors : vendors};
  std::ranges::sort(files);
  return files;
}

std::vector<std::string> unloadable_drivers() {
  std::vector<std::string> problems;
  const auto try_loading = [&](const std::string& library, const std::string& named_in) {
    if (const std::optional<std::string> reason = load_failure(library)) {
      problems.push_back(printable(
          fmt::format("the driver '{}', named in {}, cannot be loaded: {}", library, named_in, *reason)));
    }
  };
  for (const fs::path& file : icd_files()) {
    std::string library;
    if (std::getline(std::ifstream(file), library) && !library.empty()) {
      try_loading(library, file);
    } else {
      problems.push_back(printable(file.string()) + " cannot be read, or names no driver");
    }
  }
  const std::string vendors = variable_or("OCL_ICD_VENDORS", "");
  const fs::path named = vendors;
  if (named.extension() == ".so" || named.filename().string().find(".so.") != std::string::npos)
    try_loading(vendors, "OCL_ICD_VENDORS");
  return problems;
}

std::optional<std::string> pocl_cache_problem(bool makes_folder) {
  // A compile writes the preprocessed source there, which is over 1 MiB with PoCL's own headers.
  constexpr off_t room_needed = off_t{2} << 20;
  const std::string home = variable_or("HOME", "");
  const std::string caches = variable_or("XDG_CACHE_HOME", home.empty() ? "/tmp" : home + "/.cache");
  const char* const kind = variable_or("POCL_KERNEL_CACHE", "1").starts_with('1') ? "kcache" : "uncached";
  const std::string folder = variable_or("POCL_CACHE_DIR", caches + "/pocl/" + kind);

  std::string probe = folder + "/clpipe-XXXXXX";
  std::error_code failure;
  if (makes_folder) {
    fs::create_directories(folder, failure);
  } else if (!fs::is_directory(folder, failure)) {
    return std::nullopt;
  }
  if (!failure) {
    const int descriptor = mkostemp(probe.data(), O_CLOEXEC);
    if (descriptor >= 0) unlink(probe.c_str());
    failure.assign(descriptor < 0 ? errno : posix_fallocate(descriptor, 0, room_needed),
                   std::generic_category());
    if (descriptor >= 0) close(descriptor);
  }
  if (!failure || failure == std::errc::operation_not_supported || failure == std::errc::interrupted)
    return std::nullopt;
  return fmt::format(
      "PoCL cannot write to its cache folder '{}': {}; set POCL_CACHE_DIR to a writable folder with room",
      printable(folder), failure.message());
}

}  // namespace clpipe::core
