#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/diagnostic.hpp"
#include "pipeline/model.hpp"

namespace clpipe::core {

/// One piece of work on a declaration, done when it is first needed.
struct Lazy {
  enum class State : uint8_t { fresh, active, done, failed };

  const Name* name = nullptr;
  std::function<void()> work;
  State state = State::fresh;
};

/// Does Lazy work in the order that it is asked for, finds cycles, and reports each mistake once.
class Resolver {
 public:
  explicit Resolver(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// Returns once `lazy` is done. If it fails, now or earlier, this throws Unresolved.
  void require(Lazy& lazy, const Location& asked_at);
  /// Whether `lazy` is the work that is asking.
  bool is_current(const Lazy& lazy) const { return !active_.empty() && active_.back() == &lazy; }

 private:
  void run(Lazy& lazy);
  [[noreturn]] void fail_cycle(const Lazy& lazy, const Location& asked_at) const;

  Diagnostics& diagnostics_;
  /// Each entry waits for the next.
  std::vector<Lazy*> active_;
  size_t depth_ = 0;
};

}  // namespace clpipe::core
