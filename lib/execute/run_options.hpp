#pragma once

#include <cstddef>
#include <optional>

namespace clpipe::core {

struct RunOptions {
  /// Warnings and unchecked cases fail.
  bool strict = false;
  /// Checks against a file stage that file in place of comparing with it.
  bool update = false;
  bool sanitize = false;
  /// No formula or check runs on the device.
  bool host_checks = false;
  /// The result gets a Timeline.
  bool trace = false;
  /// Steps marked `timed: false` are waited for, and left out of Instance::timed_seconds.
  bool timing = false;
  /// For a repetition: `save` steps replace no file, and only later steps of the case see what they write.
  bool private_saves = false;
  /// For `--mutate`: the Step::serial of a `run` step to leave out.
  std::optional<size_t> left_out;
  /// Kernels are timed on the device, for Instance::kernel_times. This slows launches down.
  bool profile = false;
  /// Another value gives integer memory other poison.
  size_t poison_salt = 0;
  /// An `across` check will look at what the case records, so it needs no check of its own.
  bool is_compared = false;
};

}  // namespace clpipe::core
