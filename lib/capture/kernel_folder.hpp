#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "capture/recording.hpp"
#include "capture/spelling.hpp"
#include "program/cache.hpp"

namespace clpipe::core {

/// A recorded program, written to the captured folder and built.
struct CapturedProgram {
  /// They count from the captured folder.
  std::vector<std::string> files;
  std::string options;
  /// Null if it does not build, and then `error` says why.
  std::shared_ptr<BuiltProgram> built;
  std::string error;
  /// What `struct_of` has answered, by the struct's name.
  std::map<std::string, std::optional<Type>> structs;

  /// The struct that a parameter holds or points to, if its fields can be read from the source.
  std::optional<Type> struct_of(const Parameter& parameter);
};

/// The `kernels` folder of a capture. Equal sources share their files, whichever process built them.
class KernelFolder {
 public:
  /// `device` chooses the device that gives the kernels' signatures. If it is empty, that is the device of
  /// the first kernel.
  KernelFolder(std::filesystem::path top, std::string device)
      : top_(std::move(top)), choice_(std::move(device)) {}

  /// A new program's files are named after `kernel`.
  CapturedProgram& add(const RecordedProgram& program, const RecordedKernel& kernel);
  /// Valid once a program has been added.
  const DeviceInfo& device() const { return device_->info(); }

 private:
  const std::vector<std::string>& files_of(RecordedProgram program, const std::string& kernel);

  std::filesystem::path top_;
  std::string choice_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<ProgramCache> cache_;
  UniqueNames stems_;
  /// By a program with no options.
  std::map<RecordedProgram, std::vector<std::string>> files_;
  /// By the first file and the options.
  std::map<std::pair<std::string, std::string>, CapturedProgram> programs_;
};

}  // namespace clpipe::core
