#pragma once

namespace clpipe::core {

/// While one of these lives, its thread gives up work that may take long or that looks at a file.
class Hurry {
 public:
  /// How the work is given up. It is no std::exception, so that nothing takes it for a fault.
  struct TooSlow {};

  Hurry() { is_on = true; }
  Hurry(const Hurry&) = delete;
  Hurry& operator=(const Hurry&) = delete;
  ~Hurry() { is_on = false; }

  /// Whatever binding a case may reach, and is not bounded by the pipeline's length, calls this first.
  static void before_slow_work() {
    if (is_on) throw TooSlow();
  }

 private:
  static inline thread_local bool is_on = false;
};

}  // namespace clpipe::core
