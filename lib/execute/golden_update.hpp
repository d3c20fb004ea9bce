#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "execute/workspace.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// The golden files that one case writes under `--update`. Each is staged under a hidden name, and whoever
/// runs the cases commits it once all of them agree. Those that nobody takes are removed.
class GoldenUpdate {
 public:
  explicit GoldenUpdate(Workspace& workspace) : workspace_(workspace) {}
  GoldenUpdate(const GoldenUpdate&) = delete;
  ~GoldenUpdate() { discard(); }

  /// Stages the region as the check's file. If its values are unfit for that, it returns the reason.
  std::optional<std::string> stage(const CheckStep::Equals& check, const Region& region);
  bool empty() const { return staged_.empty(); }
  std::vector<WrittenFile> take();
  void discard();

  /// A staged file holds an integer equal to poison, which a kernel may or may not have written.
  bool holds_poison() const { return holds_poison_; }

 private:
  std::optional<std::string> find_unfit_value(const CheckStep::Equals& check, const Region& region,
                                              const std::byte* data);
  std::string describe_change(const CheckStep::Equals& check, const Region& region, const std::byte* data);
  std::string describe_unordered_change(const CheckStep::Equals& check, const FileRequest& file,
                                        std::span<const std::byte> elements);

  Workspace& workspace_;
  std::vector<WrittenFile> staged_;
  /// Places in `staged_`, by path.
  std::map<std::string, size_t> places_;
  bool holds_poison_ = false;
};

}  // namespace clpipe::core
