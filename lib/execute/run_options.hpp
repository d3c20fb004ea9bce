#pragma once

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
};

}  // namespace clpipe::core
