#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "execute/golden_update.hpp"
#include "execute/workspace.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Runs the checks of one case, and keeps what each found in its first failing pass.
class CheckRunner {
 public:
  CheckRunner(Workspace& workspace, const BoundCase& bound);

  /// `pass()` describes the loops around the step.
  void run(const CheckStep& check, FunctionRef<std::string()> pass);
  void reset();

  /// A check of a region against the file that it was saved to, with no change to memory between, cannot
  /// fail. That earns a warning. An archive's array is named `path/array`.
  void note_saved(const std::string& path, const BufferSymbol& buffer, const Region& region);
  void note_appended(const std::string& path) { fresh_saves_[path] = {any_buffer, {}}; }
  void forget_saved(const std::string& path) { fresh_saves_.erase(path); }
  void note_change() {
    if (!fresh_saves_.empty()) fresh_saves_.clear();
  }

  /// Warns if all that a formula has read of an integer buffer looks unwritten.
  void warn_if_unwritten(const Formula& formula);

  /// Keeps what a kernel has printed, for `output` checks.
  void note_printed(std::string_view text) { printed_ += text; }

  const std::vector<CheckResult>& results() const { return results_; }
  /// Some check looked at something.
  bool has_looked() const { return has_looked_; }

  GoldenUpdate& golden_files() { return golden_files_; }

 private:
  void test_equals(const CheckStep::Equals& check, CheckResult& result);
  void test_in_any_order(const CheckStep::Equals& check, const Region& region, CheckResult& result);
  void test_same_elements(const CheckStep::SameElements& check, CheckResult& result);
  void test_output(const CheckStep::Output& check, CheckResult& result);
  void test_assert(const Formula& condition, CheckResult& result);
  /// Integer poison is a valid value, so it can pass a check; that earns a warning.
  void warn_if_unwritten(const BufferSymbol& buffer, const Region& region, std::span<const size_t> slots,
                         const std::byte* data, const Location& where);
  void warn_if_just_saved(const CheckStep::Equals& check, const Region& region);

  Workspace& workspace_;
  const BoundCase& bound_;
  std::vector<CheckResult> results_;
  GoldenUpdate golden_files_;
  /// By a check's offset in its file and a buffer's id: the position at which the buffer was last found to be
  /// written, or `warned`. A check in a loop looks there first.
  std::map<std::pair<uint32_t, size_t>, size_t> written_at_;
  static constexpr size_t warned = SIZE_MAX;
  static constexpr size_t any_buffer = SIZE_MAX;
  /// The buffer and the region that each path holds.
  std::map<std::string, std::pair<size_t, Region>> fresh_saves_;
  std::string printed_;
  bool has_looked_ = false;
};

}  // namespace clpipe::core
