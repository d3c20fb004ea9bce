#pragma once

#include <cstdint>
#include <exception>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/source.hpp"

namespace clpipe::core {

enum class Severity : uint8_t { warning, error };

/// Tells apart the errors of a case that might run well on another device.
enum class Cause : uint8_t {
  other,
  /// The case asks for a larger work-group, more memory or more registers than there are. `tune` skips it.
  exceeds_device,
  /// The back end cannot run the kernel. Every command skips the case, with the message as the reason.
  unsupported,
};

struct Diagnostic {
  Severity severity = Severity::error;
  Location where;
  std::string message;
  /// Shown under the caret, in order. A note may have several lines.
  std::vector<std::string> notes;
  Cause cause = Cause::other;

  /// `file:line:column: error: message`, the line with a caret, and the notes; each line ended.
  std::string render() const;
};

/// Whose fault an Error is. It decides the exit status.
enum class Fault : uint8_t {
  input,   ///< The user's input is wrong (2).
  run,     ///< The run broke, but the device can be used again (3).
  driver,  ///< The run broke, and the device is in doubt (3).
};

class Error : public std::exception {
 public:
  Error(Fault fault, Diagnostic diagnostic) : fault_(fault), diagnostic_(std::move(diagnostic)) {}

  const char* what() const noexcept override { return diagnostic_.message.c_str(); }
  Fault fault() const { return fault_; }
  const Diagnostic& diagnostic() const { return diagnostic_; }

  /// Gives the error a place, if the code that threw it knew of none.
  void place_at(const Location& where);
  void add_note(std::string note) { diagnostic_.notes.push_back(std::move(note)); }

 private:
  Fault fault_;
  Diagnostic diagnostic_;
};

[[noreturn]] void fail_input(Location where, std::string message, std::vector<std::string> notes = {});
[[noreturn]] void fail_run(Location where, std::string message, std::vector<std::string> notes = {});
/// Each throws an error with the Cause in its name.
[[noreturn]] void fail_exceeding_device(Fault fault, Location where, std::string message);
[[noreturn]] void fail_unsupported(Location where, std::string message);

/// Thrown for something that rests on a mistake already reported, or on a fact that `clpipe check` cannot
/// know. The work at hand is dropped in silence, so that one cause gives one message.
struct Unresolved : std::exception {};

/// Collects the mistakes of a stage, which goes on after each. Repeats are dropped.
class Diagnostics {
 public:
  Diagnostics() = default;
  /// Keeps no more than `limit` errors, and as many warnings.
  explicit Diagnostics(size_t limit) : limit_(limit) {}

  void add(Diagnostic diagnostic);
  void error(Location where, std::string message, std::vector<std::string> notes = {});
  void warn(Location where, std::string message, std::vector<std::string> notes = {});

  /// Runs `action`, keeps the input error that it may throw, and says whether it finished.
  template <class Action>
  bool attempt(Action&& action) {
    try {
      action();
      return true;
    } catch (const Error& thrown) {
      if (thrown.fault() != Fault::input) throw;
      add(thrown.diagnostic());
      return false;
    } catch (const Unresolved&) {
      count_failure();
      return false;
    }
  }

  /// Counts errors, repeated ones too, and attempts that did not finish. A piece of work is sound if this is
  /// the same before and after it.
  size_t failure_count() const { return failures_; }
  /// For work that rests on a mistake which has had its message.
  void count_failure() { ++failures_; }
  /// No further error will be kept, so none is worth much work.
  bool is_full() const { return errors_ == limit_; }
  bool has_errors() const { return errors_ > 0; }
  bool empty() const { return found_.empty(); }
  /// By file, in order of first mention, then by place.
  std::vector<Diagnostic> sorted() const;

 private:
  std::vector<Diagnostic> found_;
  std::set<std::string> seen_;
  size_t limit_ = SIZE_MAX;
  size_t errors_ = 0;
  size_t failures_ = 0;
};

}  // namespace clpipe::core
