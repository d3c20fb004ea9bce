#include "tune/tuning.hpp"

#include <cmath>
#include <utility>

#include "base/wire.hpp"

namespace clpipe::core {

CaseJob Tuning::job_for(size_t position, std::optional<double> best_loss,
                        std::optional<double> longest_run) const {
  TrySettings settings{aim.spec(), {aim.uses_time() ? options.budget : 0, turns}, best_loss};
  // A variant that hangs must cost one try, even where the user has set no limit.
  if (log.space().options().timeout > 0 || series_at(position).document->pipeline->timeout)
    return {position, pack(settings)};
  settings.bench.run_limit = longest_run ? std::ceil(10 + 20 * *longest_run) : 60;
  return {position, pack(settings), false,
          "tune sets this limit, so that a variant cannot hang; --timeout sets another"};
}

void Tuning::record(const SearchScope& scope, size_t position, double seconds,
                    const Journal::Inputs& inputs) try {
  if (!journal || log.is_broken_off()) return;
  const std::string point = series_at(position).sweep->id(log.ref(position).point);
  journal->append({scope.number, point, seconds, {}, log.result(position)}, inputs);
} catch (const Error& error) {
  log.break_off(error);
}

bool Tuning::is_better(size_t position, size_t other) const {
  const auto standing = [&](const CaseResult& result) {
    return std::pair(result.unchecked, aim.loss(*result.aim));
  };
  return standing(log.result(position)) < standing(log.result(other));
}

}  // namespace clpipe::core
