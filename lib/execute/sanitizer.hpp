#pragma once

#include <map>
#include <string>
#include <vector>

#include "execute/launcher.hpp"

namespace clpipe::core {

/// Runs launches one at a time, and compares their memory before and after.
class Sanitizer {
 public:
  struct Finding {
    std::string message;
    std::vector<std::string> notes;
    /// Memory cannot be trusted after it, so the case stops.
    bool is_fatal = true;
  };

  explicit Sanitizer(Workspace& workspace) : workspace_(workspace) {}

  /// Submits a prepared launch and waits for it. Only the first NaN or infinity of a case is a finding.
  std::vector<Finding> launch(Launcher& launcher, const std::string& kernel);

 private:
  /// One storage that the launch is given.
  struct Watched {
    Storage* storage = nullptr;
    std::string name;
    std::vector<const KernelCall::Memory*> bindings;
    std::vector<std::byte> before;
    const std::byte* after = nullptr;
  };

  const std::vector<std::byte>& guard_of(Storage& storage);
  void check_guards(const Watched& watched, std::vector<Finding>& findings);
  static void check_writes(const Watched& watched, const Signature& signature,
                           std::vector<Finding>& findings);
  void check_finite(const std::vector<Watched>& all, std::vector<Finding>& findings);

  Workspace& workspace_;
  /// What the guard zones of each storage hold.
  std::map<const Storage*, std::vector<std::byte>> guards_;
  bool has_found_nan_ = false;
};

}  // namespace clpipe::core
