#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "execute/workspace.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Runs the checks of one case, and keeps what each found in its first failing pass.
class CheckRunner {
 public:
  CheckRunner(Workspace& workspace, const BoundCase& bound);
  CheckRunner(const CheckRunner&) = delete;
  /// Removes the golden files that nobody took.
  ~CheckRunner();

  /// `pass()` describes the loops around the step.
  void run(const CheckStep& check, FunctionRef<std::string()> pass);
  void reset();

  /// A check of a region against the file that it was saved to, with no change to memory between, cannot
  /// fail. That earns a warning.
  void note_saved(const std::string& path, const BufferSymbol& buffer, const Region& region);
  void note_change() {
    if (!fresh_saves_.empty()) fresh_saves_.clear();
  }

  const std::vector<CheckResult>& results() const { return results_; }
  /// Some check looked at something.
  bool has_looked() const { return has_looked_; }

  /// The golden files that `--update` has staged.
  const std::vector<WrittenFile>& staged() const { return staged_; }
  std::vector<WrittenFile> take_staged() { return std::exchange(staged_, {}); }
  /// A staged file holds an integer equal to poison, which a kernel may or may not have written.
  bool staged_poison() const { return staged_poison_; }

 private:
  void test_equals(const CheckStep::Equals& check, CheckResult& result);
  void test_assert(const Formula& condition, CheckResult& result);
  void update_golden(const CheckStep::Equals& check, const Region& region, CheckResult& result);
  /// Integer poison is a valid value, so it can pass a check; that earns a warning.
  void warn_if_unwritten(const BufferSymbol& buffer, const Region& region, std::span<const size_t> slots,
                         const std::byte* data, const Location& where);
  void warn_if_just_saved(const CheckStep::Equals& check, const Region& region);
  void discard_staged();

  Workspace& workspace_;
  const BoundCase& bound_;
  std::vector<CheckResult> results_;
  std::vector<WrittenFile> staged_;
  /// The buffer and the region that each path holds.
  std::map<std::string, std::pair<size_t, Region>> fresh_saves_;
  bool has_looked_ = false;
  bool staged_poison_ = false;
};

}  // namespace clpipe::core
