#include "process/worker_program.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <system_error>
#include <utility>

namespace clpipe::core {
namespace {

std::string& chosen_worker_program() {
  static std::string path;
  return path;
}

}  // namespace

std::string worker_program() {
  if (!chosen_worker_program().empty()) return chosen_worker_program();
  Dl_info loaded{};
  dladdr(&chosen_worker_program(), &loaded);
  std::error_code missing;
  const auto library =
      std::filesystem::canonical(loaded.dli_fname != nullptr ? loaded.dli_fname : "", missing);
  const std::filesystem::path built = CLPIPE_BUILT_PROGRAM;
  const bool is_installed =
      library.filename().native().starts_with("libclpipe") &&
      !std::filesystem::equivalent(library.parent_path().parent_path(), built.parent_path(), missing);
  return is_installed ? (library.parent_path() / CLPIPE_BIN_FROM_LIB / "clpipe").lexically_normal() : built;
}

void set_worker_program(std::string path) { chosen_worker_program() = std::move(path); }

}  // namespace clpipe::core
