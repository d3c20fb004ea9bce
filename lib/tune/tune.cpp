#include "tune/tune.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <memory>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "report/rankings.hpp"
#include "result/verdict.hpp"
#include "suite/run_files.hpp"
#include "tune/best_file.hpp"
#include "tune/leaders.hpp"
#include "tune/search.hpp"

namespace clpipe::core {
namespace {

using Pins = std::vector<SweepSampler::Pin>;

void require_axes(const std::vector<std::string>& wanted, const CaseSpace& space) {
  std::vector<std::string> names;
  for (const Series& series : space.series()) {
    if (!series.sweep) return;
    for (const Grid& grid : series.sweep->grids()) {
      for (const SweepAxis& axis : grid.axes) names.push_back(axis.name());
    }
  }
  for (const std::string& name : wanted) {
    if (!space.series().empty() && std::ranges::count(names, name) == 0)
      fail_input(
          {}, fmt::format("--per names '{}', which is no axis of a sweep{}", name, suggestion(name, names)));
  }
}

/// Each combination of values on the axes of these names, in the sweep's order.
std::vector<Pins> combinations_of(const std::vector<std::string>& names, const Sweep& sweep) {
  constexpr size_t most_searches = 10'000;
  std::vector<Pins> all;
  std::set<Pins> seen;
  for (const Grid& grid : sweep.grids()) {
    std::vector<Pins> partial = {{}};
    for (const std::string& name : names) {
      const auto axis = std::ranges::find(grid.axes, name, &SweepAxis::name);
      const bool has_axis = axis != grid.axes.end();
      if (has_axis && axis->size() > most_searches / partial.size())
        fail_input(axis->where(), "--per asks for more than 10,000 searches of this sweep");
      for (const Pins& start : std::exchange(partial, {})) {
        for (uint64_t place = 0; place < (has_axis ? axis->size() : 1); ++place)
          partial.emplace_back(start).emplace_back(
              name, has_axis ? std::optional(axis->label(place)) : std::nullopt);
      }
    }
    for (Pins& pins : partial) {
      if (seen.insert(pins).second) all.push_back(std::move(pins));
    }
  }
  return all;
}

/// Lists the searches. It returns a case for each series that has none, to say why.
std::vector<CaseRef> plan_searches(Tuning& tuning) {
  CaseSpace& space = tuning.log.space();
  require_axes(tuning.options.per, space);
  std::vector<CaseRef> stand_ins;
  for (size_t k = 0; k < space.series().size(); ++k) {
    const Series& series = space.series()[k];
    if (series.is_passed_over()) continue;
    std::vector<Pins> combinations;
    const std::vector<CaseRef> first = space.select(k, [&](const Sweep& sweep) -> std::vector<SweepPoint> {
      const std::optional<SweepPoint> point = space.sampler(k).next();
      if (!point) return {};
      if (series.can_run()) tuning.aim.check(sweep[*point], series.device());
      combinations = combinations_of(tuning.options.per, sweep);
      return {*point};
    });
    protect_case_files(space, first, tuning.reports);
    if (series.can_run() && series.document->pipeline->across) {
      tuning.console.remark(fmt::format(
          "tune leaves out the 'across' checks of '{}', which need the whole sweep", series.document->name));
    }
    if (series.can_run()) {
      for (Pins& pins : combinations) tuning.scopes.push_back({tuning.scopes.size(), k, std::move(pins)});
    } else if (series.fault || space.options().filters.empty()) {
      stand_ins.push_back(first[0]);
    }
  }
  return stand_ins;
}

size_t most_cases_of(const Tuning& tuning) {
  size_t cases = 0;
  for (const SearchScope& scope : tuning.scopes) {
    const SweepIndex size = tuning.log.space().sampler(scope.series, scope.pins).points();
    cases += static_cast<size_t>(std::min<SweepIndex>(size, tuning.options.tries));
  }
  return std::min(cases, TuneOptions::most_tries);
}

void open_journal(Tuning& tuning) {
  CaseSpace& space = tuning.log.space();
  const AimSpec& aim = tuning.aim.spec();
  size_t lines = 0;
  tuning.journal.emplace(*tuning.options.journal, space)
      .require_unchanged(
          {{"the aim", (aim.maximizes ? "greatest " : "least ") + (aim.text.empty() ? "time" : aim.text)},
           {"--per", join(tuning.options.per, " ")}},
          [&](const JournalEntry& entry) -> std::optional<CaseRef> {
            ++lines;
            if (entry.search >= tuning.scopes.size()) return std::nullopt;
            const size_t series = tuning.scopes[entry.search].series;
            const std::optional<SweepPoint> point = space.series()[series].sweep->find(entry.point);
            return point ? std::optional(CaseRef{series, *point}) : std::nullopt;
          });
  tuning.seconds_spent = tuning.journal->seconds();
  if (lines > 0 && !tuning.console.is_quiet())
    tuning.console.remark(
        fmt::format("going on from the {} in '{}'", counted(lines, "case"), *tuning.options.journal));
}

/// Shows the winners, and writes `--best`.
void publish_winners(const Tuning& tuning, RunResult& run) {
  // A case can still fail when the log is finished, over a file that it saved.
  for (CaseResult& result : run.cases) {
    if (result.status == Status::passed) continue;
    result.aim.reset();
    result.bench.reset();
  }
  std::vector<Winner> winners;
  for (SearchResult& search : run.searches) {
    std::erase_if(search.leaders,
                  [&](const SearchResult::Leader& leader) { return !run.cases[leader.position].aim; });
    if (search.leaders.empty()) continue;
    const size_t position = search.leaders[0].position;
    winners.push_back(
        {tuning.case_at(position), &search, &run.cases[position], &tuning.series_at(position).device()});
    search.flags = flags_for(winners.back().chosen);
  }
  show_searches(run, tuning.console);
  if (winners.size() < run.searches.size() && exit_status(run) == ExitStatus::success)
    run.errors.push_back(
        Message::from({.message = "a search has no winner, since none of its cases passed"}));
  const std::optional<std::string>& path = tuning.options.best;
  if (path && winners.empty())
    tuning.console.remark(fmt::format("there is no winner, so '{}' is not written", *path));
  if (std::error_code missing; path && run.interrupted && std::filesystem::exists(*path, missing))
    return tuning.console.remark(fmt::format("the search was interrupted, so '{}' stays as it was", *path));
  try {
    if (path && !winners.empty()) write_file(*path, best_file_text(*path, winners));
  } catch (const Error& error) {
    run.errors.push_back(Message::from(error.diagnostic()));
  }
}

std::shared_ptr<detail::RunState> run_searches(Tuning& tuning) {
  RunLog& log = tuning.log;
  const SuiteOptions& options = log.space().options();
  const std::vector<CaseRef> stand_ins = plan_searches(tuning);
  if (stand_ins.empty() && tuning.scopes.empty()) {
    tuning.console.remark(options.filters.empty()
                              ? "no *.yaml or *.yml file there has steps, streams or verify"
                              : fmt::format("no case has '{}' in its id", join(options.filters, "' or '")));
  }
  if (tuning.options.journal && !tuning.scopes.empty()) open_journal(tuning);
  std::optional<TurnKeeper> turns;
  if (options.jobs > 1 && tuning.aim.uses_time()) tuning.turns = turns.emplace().locks();

  log.expect(stand_ins.size() + most_cases_of(tuning));
  for (const CaseRef ref : stand_ins) {
    const size_t position = log.add(ref);
    log.store(position, log.space().blank(ref));
    log.release(position);
    if (options.fail_fast && went_wrong(log.result(position).status)) tuning.has_stopped = true;
  }
  std::vector<SearchResult> searches;
  for (const SearchScope& scope : tuning.scopes) {
    if (!tuning.can_go_on()) break;
    Search search(tuning, scope);
    SearchResult result = search.run();
    if (result.tries == 0 && result.is_exhaustive)
      tuning.console.remark(fmt::format("the sweep has no case with {}", result.per));
    if (result.tries == 0) continue;
    choose_leaders(tuning, scope, result, search.longest_run());
    searches.push_back(std::move(result));
  }
  std::shared_ptr<detail::RunState> state = log.finish(tuning.cancelled);
  state->result.interrupted = tuning.cancelled;
  state->result.searches = std::move(searches);
  publish_winners(tuning, state->result);
  return state;
}

}  // namespace

void make_tuning(SuiteOptions& suite, const TuneOptions& options, ReportFiles& reports, Console& console) {
  static constexpr ReportFormat best{"best", "", nullptr};
  static constexpr ReportFormat journal{"journal", "", nullptr};
  if (suite.run.update)
    fail_input({},
               "tune judges variants by their checks, so it cannot --update; use `clpipe run --update` on "
               "one that you trust");
  if (options.best) {
    check_best_path(*options.best);
    reports.reserve(best, *options.best);
  }
  if (options.journal) reports.reserve(journal, *options.journal);
  suite.command = "tune";
  suite.search = [options, aim = Aim(options.aim), &console](RunLog& log, ProcessPool& pool,
                                                             const ReportFiles& files,
                                                             const std::atomic<bool>& cancelled) {
    Tuning tuning{options, aim, log, pool, files, console, cancelled};
    return run_searches(tuning);
  };
}

}  // namespace clpipe::core
