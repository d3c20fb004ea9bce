#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"

namespace clpipe::core {

/// Counts the mistakes of one file and its includes, and passes on as many as anyone would read.
class Mistakes {
 public:
  explicit Mistakes(Diagnostics& sink) : sink_(sink) {}

  void error(Location where, std::string message, std::vector<std::string> notes = {});
  void warn(Location where, std::string message, std::vector<std::string> notes = {});
  /// For a part that is spoiled by a mistake which has had its message.
  void count_silently() { ++count_; }
  /// A part is sound if this is the same before and after reading it.
  size_t count() const { return count_; }
  /// No further message will be shown, so none is worth much work.
  bool is_full() const;

  /// Runs `action`, keeps the mistake that it may throw, and says whether it finished.
  template <class Action>
  bool attempt(Action&& action) {
    try {
      action();
      return true;
    } catch (const Error& thrown) {
      error(thrown.diagnostic().where, thrown.diagnostic().message, thrown.diagnostic().notes);
    } catch (const Unresolved&) {
      count_silently();
    }
    return false;
  }

 private:
  Diagnostics& sink_;
  size_t count_ = 0;
  size_t shown_ = 0;
  size_t warnings_ = 0;
};

}  // namespace clpipe::core
