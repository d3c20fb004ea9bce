#include "execute/look_ahead.hpp"

#include "base/hurry.hpp"

namespace clpipe::core {
namespace {

/// The time for binding counts among the seconds of the steps that it overlaps, so it must be short.
constexpr double quick_seconds = 100e-6;
/// Giving up costs as much as a success saves, and the cases of a sweep are much alike.
constexpr size_t pause_after_giving_up = 32;

struct TimeoutKeeper final : Observer {
  void on_timeout(double given) override { seconds = given; }

  std::optional<double> seconds;
};

}  // namespace

void LookAhead::prepare(FunctionRef<Case()> next, Runtime& runtime, const RunOptions& options,
                        Observer& observer) {
  if (ready_ || !last_was_quick_ || cases_to_pause_ > 0) return;
  try {
    const Hurry hurry;
    TimeoutKeeper keeper;
    ready_ = std::make_unique<Instance>(next(), runtime, options, observer, keeper);
    timeout_ = keeper.seconds;
  } catch (...) {
    // The case meets the same in its own turn.
    cases_to_pause_ = pause_after_giving_up;
  }
}

std::unique_ptr<Instance> LookAhead::take() {
  if (ready_ && timeout_) ready_->observer().on_timeout(*timeout_);
  return std::move(ready_);
}

void LookAhead::note(const CaseResult& result) {
  last_was_quick_ = result.seconds.build < quick_seconds;
  if (cases_to_pause_ > 0) --cases_to_pause_;
}

}  // namespace clpipe::core
