#include "tools/bench_baseline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "report/rankings.hpp"
#include "tools/bench_statistics.hpp"

namespace clpipe::core {
namespace {

/// A case's id holds its axes, but not what `-p` has set besides.
std::set<std::string> settings_text(const CaseResult& result) {
  std::set<std::string> settings;
  for (const auto& [name, value] : result.params) settings.insert(name + "=" + value_text(value));
  return settings;
}

std::string settings_beyond(const std::set<std::string>& these, const std::set<std::string>& those) {
  std::vector<std::string> own;
  std::ranges::set_difference(these, those, std::back_inserter(own));
  return own.empty() ? "the file's values" : join(own, ", ");
}

std::string regression_text(const Timing& earlier, const Timing& now, double threshold) {
  return fmt::format("slower than the baseline: {} against {} ({}); the limit is {:g}% and the noise {}",
                     precise_duration(now.median), precise_duration(earlier.median),
                     change_text(earlier, now), 100 * threshold,
                     precise_duration(noise_between(earlier, now)));
}

Message summed_warning(const std::string& doubt, std::vector<std::string> ids) {
  constexpr size_t most_named = 20;
  const size_t count = ids.size();
  if (count > most_named) {
    ids.resize(most_named);
    ids.push_back(fmt::format("and {} more, which --json lists", count - most_named));
  }
  const std::string cases = fmt::format("{}: {}", counted(count, "case"), join(ids, ", "));
  return Message::from({Severity::warning, {}, doubt, {cases}});
}

}  // namespace

Baseline::Baseline(std::string name, RunResult earlier) : name_(std::move(name)) {
  for (CaseResult& result : earlier.cases) {
    if (!result.bench || result.bench->whole.samples == 0) continue;
    std::vector<CaseResult>& namesakes = by_id_[result.id];
    namesakes.push_back(std::move(result));
  }
  if (by_id_.empty()) {
    fail_input({},
               fmt::format("the baseline '{}' holds no timings; make one with `clpipe bench --json`", name_));
  }
}

const CaseResult* Baseline::counterpart(const CaseResult& result) const {
  const auto found = by_id_.find(result.id);
  if (found == by_id_.end()) return nullptr;
  const CaseResult* first = nullptr;
  for (const CaseResult& earlier : found->second) {
    if (earlier.backend != result.backend) continue;
    if (earlier.device == result.device) return &earlier;
    if (first == nullptr) first = &earlier;
  }
  return first;
}

std::optional<std::string> Baseline::doubt_about(const CaseResult& result, const CaseResult* earlier) const {
  if (earlier == nullptr)
    return fmt::format("no baseline in '{}'{}", name_,
                       by_id_.contains(result.id) ? " for this back end" : "");
  if (earlier->device != result.device) {
    return fmt::format("the device differs: the baseline ran on '{}', and this on '{}'", earlier->device,
                       result.device);
  }
  const std::set<std::string> then = settings_text(*earlier);
  const std::set<std::string> now = settings_text(result);
  if (then == now) return std::nullopt;
  return fmt::format("the params differ: the baseline ran with {}, and this with {}",
                     settings_beyond(then, now), settings_beyond(now, then));
}

std::vector<Message> Baseline::judge(RunResult& run, const Rules& rules) const {
  std::map<std::string, std::vector<std::string>> doubted;
  for (CaseResult& result : run.cases) {
    if (!result.bench) continue;
    const auto fail = [&](std::string message) {
      result.status = Status::failed;
      result.message = std::move(message);
    };
    const CaseResult* earlier = counterpart(result);
    if (const std::optional<std::string> doubt = doubt_about(result, earlier)) {
      doubted[*doubt].push_back(result.id);
      result.messages.push_back(Message::from({Severity::warning, {}, *doubt}));
      if (rules.strict) fail("a warning, with --strict: " + *doubt);
    }
    if (earlier == nullptr || !earlier->bench) continue;
    const Timing& then = result.bench->baseline.emplace(earlier->bench->whole);
    if (rules.threshold && is_regression(then, result.bench->whole, *rules.threshold)) {
      fail(regression_text(then, result.bench->whole, *rules.threshold));
    }
  }
  std::vector<Message> warnings;
  warnings.reserve(doubted.size());
  for (auto& [doubt, ids] : doubted) warnings.push_back(summed_warning(doubt, std::move(ids)));
  return warnings;
}

}  // namespace clpipe::core
