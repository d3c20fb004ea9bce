#include "program/compile.hpp"

#include <fmt/core.h>
#include "base/log.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include "base/files.hpp"
#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

/// The copies of a source's headers, for the time of one build. Its name is new each time, and so a driver
/// that keys its own cache on the text and the options cannot give a stale program.
class HeaderFolder {
 public:
  HeaderFolder() {
    std::error_code failure;
    const std::string parent = std::filesystem::temp_directory_path(failure).string();
    const auto is_plain = [](char c) { return is_word_character(c) || c == '/' || c == '.' || c == '-'; };
    path_ = (!failure && std::ranges::all_of(parent, is_plain) ? parent : "/tmp") + "/clpipe-headers-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) cannot_make(path_, {errno, std::generic_category()});
  }
  HeaderFolder(const HeaderFolder&) = delete;
  HeaderFolder& operator=(const HeaderFolder&) = delete;
  ~HeaderFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  /// Returns the options that lead the compiler to the headers.
  std::string fill(const GatheredSource& source) const {
    for (const GatheredSource::Header& header : source.headers) {
      write_file(path_ + "/" + header.copy_name, header.copy_text);
    }
    std::string options = " -I " + path_;
    for (size_t k = 0; k < source.search_dirs.size(); ++k) {
      const std::string link = fmt::format("{}/{}{}", path_, GatheredSource::link_word, k);
      std::error_code failure;
      std::filesystem::create_directory_symlink(std::filesystem::absolute(source.search_dirs[k] / "."), link,
                                                failure);
      if (failure) cannot_make(link, failure);
      options += " -I " + link;
    }
    return options;
  }

 private:
  [[noreturn]] static void cannot_make(const std::string& path, std::error_code reason) {
    fail_run({},
             fmt::format(
                 "cannot make '{}' for the kernel's headers: {}; set TMPDIR to a folder that can be written",
                 path, reason.message()));
  }

  std::string path_;
};

}  // namespace

BuildOutcome compile_source(Device& device, const GatheredSource& source, std::string_view appendix,
                            std::string_view more_options) {
  if (source.module) return device.build(ProgramForm::spirv, *source.module, source.options);
  std::string options = source.options + std::string(more_options);
  std::optional<HeaderFolder> folder;
  if (!source.headers.empty() || !source.is_complete) options += folder.emplace().fill(source);
  log_detail("compiling {} with options '{}'", source.pieces.back().unit.name(), options);
  BuildOutcome outcome = device.build(ProgramForm::source, source.text + std::string(appendix), options);
  if (!outcome.log.empty()) log_detail("the compiler says:\n{}", printable(outcome.log));
  return outcome;
}

}  // namespace clpipe::core
