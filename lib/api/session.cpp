#include <clpipe/session.hpp>
#include <map>
#include <memory>
#include <utility>

#include "api/errors.hpp"
#include "api/suite_state.hpp"
#include "result/verdict.hpp"
#include "suite/case_groups.hpp"
#include "suite/empty_launches.hpp"
#include "suite/listed_cases.hpp"
#include "suite/mutation.hpp"
#include "suite/suite_run.hpp"

namespace clpipe {
namespace {

/// The pipelines that one call of `Session::list` has loaded.
struct Listing {
  Listing(core::SuiteOptions options, const std::atomic<bool>& cancelled, Observer& observer,
          core::ProcessPool& pool)
      : loaded(std::move(options), {}, cancelled, observer, &pool),
        space(loaded.case_space()),
        list(core::list_cases(space)),
        audit(space, list) {}

  core::SuiteRun loaded;
  core::CaseSpace space;
  core::CaseList list;
  /// The audit judges a whole sweep, so it sees only the cases that have run in their order from the first.
  core::EmptyLaunchAudit audit;
  size_t audited = 0;
};

Run conclude(std::shared_ptr<detail::RunState> state, const core::Stopwatch& stopwatch) {
  state->result.seconds = stopwatch.seconds();
  state->status = core::exit_status(state->result);
  return Run(std::move(state));
}

}  // namespace

struct Session::State {
  State(core::SuiteOptions given, Observer& listener)
      : options(std::move(given)),
        observer(listener),
        pool({options.command, 1, options.timeout,
              [&listener](std::string_view text) { listener.on_log(text); }},
             cancelled) {}

  core::SuiteOptions options;
  Observer& observer;
  const std::atomic<bool> cancelled = false;
  core::ProcessPool pool;
  /// By the state of the Run that `list` returned, which the value keeps alive.
  std::map<const detail::RunState*, std::pair<Run, std::unique_ptr<Listing>>> listings;
};

Session::Session(Suite options, Observer& observer) {
  const detail::SuiteState& given = options.state();
  if (!given.options.sources.empty() || !given.reports.empty() || given.options.shard ||
      given.options.run.update)
    detail::refuse_argument("a Session's options cannot include pipelines, reports, a shard or 'update'");
  state_ = std::make_unique<State>(given.options, observer);
}

Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

bool Session::is_pipeline(const std::filesystem::path& file) {
  core::Diagnostics reported_later;
  return core::load_file(file, reported_later).is_runnable;
}

Run Session::list(const std::filesystem::path& path) {
  return detail::guarded([&] {
    const core::Stopwatch stopwatch;
    core::SuiteOptions options = state_->options;
    options.sources = {{path}};
    auto listing =
        std::make_unique<Listing>(std::move(options), state_->cancelled, state_->observer, state_->pool);
    const auto listed = std::make_shared<detail::RunState>();
    for (const core::CaseRef ref : listing->list.cases)
      listed->result.cases.push_back(listing->space.blank(ref));
    Run cases = conclude(listed, stopwatch);
    state_->listings.try_emplace(listed.get(), cases, std::move(listing));
    return cases;
  });
}

Run Session::run(const Case& listed) {
  const auto found = state_->listings.find(&listed.state());
  if (found == state_->listings.end())
    detail::refuse_argument("a Session runs only the cases that it has listed");
  Listing& listing = *found->second.second;
  return detail::guarded([&] {
    const core::Stopwatch stopwatch;
    core::RunLog log(listing.space, state_->observer);
    // The case of a group needs its members' results, so they run before it.
    const core::CaseRef own = listing.list.cases[listed.index()];
    std::vector<core::CaseRef> refs;
    if (own.is_group) {
      for (const core::SweepPoint point : own.group->members) refs.push_back({own.series, point, own.group});
    }
    refs.push_back(own);
    core::TimeLimit limit(state_->options.timeout, state_->cancelled);
    core::GroupJudge groups(listing.space, limit);
    log.set_audit([&](size_t position) {
      if (position + 1 == refs.size() && listed.index() == listing.audited)
        listing.audit.see(listing.audited++, log.result(position));
      groups.see(refs[position], log.result(position));
    });
    log.expect(refs.size());
    for (const core::CaseRef ref : refs) log.add(ref);
    core::ListedCases cases(log);
    core::run_jobs(cases, state_->pool, log);
    if (state_->options.mutate && !log.is_broken_off()) {
      core::Mutation mutation(log);
      core::run_jobs(mutation, state_->pool, log);
    }
    std::shared_ptr<detail::RunState> state = log.finish(false);
    if (own.is_group) {
      state = std::make_shared<detail::RunState>(
          detail::RunState{{.cases = {state->result.cases.back()}, .errors = state->result.errors}});
    }
    return conclude(std::move(state), stopwatch);
  });
}

}  // namespace clpipe
