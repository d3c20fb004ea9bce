#include "program/nvrtc.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "base/diagnostic.hpp"

namespace clpipe::core {
namespace {

/// NVRTC's few calls are declared here by their use, so that CUDA C++ can be checked without its header.
class NvrtcLibrary {
 public:
  static const NvrtcLibrary& get() {
    static const NvrtcLibrary library;
    return library;
  }

  bool is_loaded() const { return handle_ != nullptr; }
  const std::filesystem::path& path() const { return path_; }

  /// Returns NVRTC's status, which is 0 for success.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    if (!is_loaded()) fail_unsupported({}, *nvrtc_absence());
    void* const address = dlsym(handle_, name);
    if (address == nullptr)
      fail_unsupported({}, fmt::format("'{}' is too old: it has no {}", path_.string(), name));
    return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }

 private:
  NvrtcLibrary() {
    std::vector<std::filesystem::path> toolkits;
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
      if (const char* toolkit = std::getenv(variable)) toolkits.emplace_back(toolkit);
    }
#ifdef CLPIPE_CUDA_TOOLKIT
    toolkits.emplace_back(CLPIPE_CUDA_TOOLKIT);
#endif
    toolkits.emplace_back("/usr/local/cuda");
    std::vector<std::filesystem::path> folders;
    for (const std::filesystem::path& toolkit : toolkits)
      folders.insert(folders.end(), {toolkit / "lib64", toolkit / "lib"});
    // With no folder, the dynamic loader looks in its own.
    folders.emplace_back();
    for (const std::filesystem::path& folder : folders) {
      for (const char* name : {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"}) {
        if (handle_ == nullptr) handle_ = dlopen((folder / name).c_str(), RTLD_LAZY | RTLD_LOCAL);
      }
    }
    Dl_info loaded{};
    if (is_loaded() && dladdr(dlsym(handle_, "nvrtcVersion"), &loaded) != 0)
      path_ = std::filesystem::weakly_canonical(loaded.dli_fname);
  }

  void* handle_ = nullptr;
  std::filesystem::path path_;
};

/// The toolkit keeps its headers beside its libraries, and a distribution keeps them one folder further up.
std::vector<std::string> toolkit_include_options() {
  std::filesystem::path folder = NvrtcLibrary::get().path().parent_path().parent_path();
  if (std::error_code missing; !std::filesystem::exists(folder / "include", missing))
    folder = folder.parent_path();
  return {"-I" + (folder / "include").string(), "-I" + (folder / "include/cccl").string()};
}

}  // namespace

std::optional<std::string> nvrtc_absence() {
  if (NvrtcLibrary::get().is_loaded()) return std::nullopt;
  return "CUDA C++ needs NVRTC, and libnvrtc was not found; install the CUDA toolkit, or set CUDA_HOME to "
         "its folder";
}

std::string nvrtc_identity() {
  const NvrtcLibrary& nvrtc = NvrtcLibrary::get();
  int major = 0;
  int minor = 0;
  nvrtc.call("nvrtcVersion", &major, &minor);
  std::error_code unknown;
  return fmt::format("NVRTC {}.{} {} {}", major, minor, nvrtc.path().string(),
                     std::filesystem::file_size(nvrtc.path(), unknown));
}

NvrtcOutput run_nvrtc(const NvrtcInput& input) {
  constexpr int invalid_option = 5;
  const NvrtcLibrary& nvrtc = NvrtcLibrary::get();
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : input.headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  void* program = nullptr;
  if (nvrtc.call("nvrtcCreateProgram", &program, input.text.c_str(), "<kernel>",
                 static_cast<int>(names.size()), texts.data(), names.data()) != 0)
    fail_run({}, "NVRTC cannot make a program");
  const auto destroy = [&](void** made) { nvrtc.call("nvrtcDestroyProgram", made); };
  const std::unique_ptr<void*, decltype(destroy)> destroy_at_end(&program, destroy);
  for (const std::string& expression : input.name_expressions)
    nvrtc.call("nvrtcAddNameExpression", program, expression.c_str());

  const std::vector<std::string> includes = toolkit_include_options();
  std::vector<const char*> options;
  for (const std::string& option : input.options) options.push_back(option.c_str());
  for (const std::string& option : includes) options.push_back(option.c_str());
  const int status =
      nvrtc.call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());

  const auto fetch = [&](const std::string& call) {
    size_t size = 0;
    nvrtc.call((call + "Size").c_str(), program, &size);
    std::string bytes(size, '\0');
    if (size > 0) nvrtc.call(call.c_str(), program, bytes.data());
    return bytes;
  };
  NvrtcOutput output{
      .succeeded = status == 0, .bad_options = status == invalid_option, .log = fetch("nvrtcGetProgramLog")};
  std::erase(output.log, '\0');
  if (!output.succeeded) return output;
  output.ptx = fetch("nvrtcGetPTX");
  output.cubin = fetch("nvrtcGetCUBIN");
  for (const std::string& expression : input.name_expressions) {
    const char* lowered = nullptr;
    if (nvrtc.call("nvrtcGetLoweredName", program, expression.c_str(), &lowered) == 0)
      output.lowered_names[expression] = lowered;
  }
  return output;
}

}  // namespace clpipe::core
