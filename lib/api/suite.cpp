#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/errors.hpp"
#include "api/suite_state.hpp"
#include "suite/suite_run.hpp"

namespace clpipe {
namespace {

Run run_suite(detail::SuiteState& state, Observer& observer, Run (core::SuiteRun::*action)()) {
  const auto reset = [](std::atomic<bool>* flag) { *flag = false; };
  const std::unique_ptr<std::atomic<bool>, decltype(reset)> reset_at_end(&state.cancelled, reset);
  return detail::guarded(
      [&] { return (core::SuiteRun(state.options, state.reports, state.cancelled, observer).*action)(); });
}

}  // namespace

Suite::Suite() : state_(std::make_unique<detail::SuiteState>()) {
  if (const char* preset = std::getenv("CLPIPE_DEVICE")) device(preset);
}
Suite::Suite(Suite&& other) noexcept = default;
Suite& Suite::operator=(Suite&& other) noexcept = default;
Suite::~Suite() = default;

Suite& Suite::add(const std::filesystem::path& path) {
  state_->options.sources.push_back({path});
  return *this;
}

Suite& Suite::add_text(std::string text, const std::filesystem::path& path) {
  std::vector<core::PipelineSource>& sources = state_->options.sources;
  if (std::ranges::count(sources, path.native(), &core::PipelineSource::path) > 0)
    detail::refuse_argument(
        fmt::format("the suite has '{}' already; give each text a path of its own", path.native()));
  sources.push_back({path, std::move(text)});
  return *this;
}

Suite& Suite::set(std::string_view name, std::string_view value) {
  detail::guarded(
      [&] { core::add_override(state_->options.overrides, {std::string(name), std::string(value)}); });
  return *this;
}

Suite& Suite::sweep(std::string_view name, std::string_view values) {
  detail::guarded(
      [&] { core::add_override(state_->options.overrides, {std::string(name), std::string(values), true}); });
  return *this;
}

Suite& Suite::device(std::string_view choice) {
  state_->options.device = choice;
  return *this;
}

Suite& Suite::backend(Backend backend) {
  state_->options.backend = static_cast<core::Backend>(backend);
  return *this;
}

Suite& Suite::filter(std::string_view text) {
  state_->options.filters.emplace_back(text);
  return *this;
}

Suite& Suite::only(std::string_view id) {
  state_->options.ids.emplace_back(id);
  return *this;
}

Suite& Suite::shard(std::string_view spec) {
  state_->options.shard = detail::guarded([&] { return core::parse_shard(spec); });
  return *this;
}

Suite& Suite::sample(size_t count, uint64_t seed) {
  if (count < 1 || count > core::Sweep::most_listed)
    detail::refuse_argument(
        fmt::format("a sample must have from 1 to {} cases, not {}", core::Sweep::most_listed, count));
  state_->options.sample = count;
  state_->options.seed = seed;
  return *this;
}

Suite& Suite::cases_from(const std::filesystem::path& path) {
  state_->options.saved = detail::guarded([&] { return core::read_saved_cases(path); });
  return *this;
}

Suite& Suite::jobs(size_t count) {
  if (count < 1 || count > core::most_jobs)
    detail::refuse_argument(fmt::format("jobs must be from 1 to {}, not {}", core::most_jobs, count));
  state_->options.jobs = count;
  return *this;
}

Suite& Suite::timeout(double seconds) {
  if (!std::isfinite(seconds) || seconds <= 0)
    detail::refuse_argument(fmt::format("a timeout must be above 0 seconds, not {}", seconds));
  state_->options.timeout = seconds;
  return *this;
}

Suite& Suite::enable(Flag flag) {
  core::SuiteOptions& options = state_->options;
  switch (flag) {
    case Flag::fail_fast: options.fail_fast = true; break;
    case Flag::strict: options.run.strict = true; break;
    case Flag::sanitize: options.run.sanitize = true; break;
    case Flag::update: options.run.update = true; break;
    case Flag::no_cache: options.no_cache = true; break;
    case Flag::host_checks: options.run.host_checks = true; break;
    case Flag::mutate: options.mutate = true; break;
  }
  return *this;
}

Suite& Suite::report(std::string_view format, const std::filesystem::path& path) {
  detail::guarded([&] { state_->reports.add(format, path); });
  return *this;
}

Run Suite::run(Observer& observer) { return run_suite(*state_, observer, &core::SuiteRun::run); }

Run Suite::run() {
  Observer silent;
  return run(silent);
}

Run Suite::list(Observer& observer) { return run_suite(*state_, observer, &core::SuiteRun::list); }

Run Suite::list() {
  Observer silent;
  return list(silent);
}

void Suite::cancel() noexcept { state_->cancelled = true; }

}  // namespace clpipe
