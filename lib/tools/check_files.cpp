#include "tools/check_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "bind/check_case.hpp"
#include "expand/sweep_sampler.hpp"
#include "suite/case_groups.hpp"
#include "suite/documents.hpp"
#include "verify/across.hpp"

namespace clpipe::core {
namespace {

constexpr double seconds_for_a_sweep = 3;

/// The mistakes of a sweep's cases. The words of a message may hold a case's values, so messages are told
/// apart by their places, and each place is described by the first case that has a mistake there.
class SweepFindings {
 public:
  void check(const Case& chosen, size_t index) {
    Diagnostics diagnostics;
    check_case(chosen, diagnostics);
    ++checked_;
    std::map<Place, std::vector<Diagnostic>> by_place;
    for (const Diagnostic& each : diagnostics.sorted()) {
      by_place[{each.where.path(), each.where.offset, each.severity}].push_back(each);
    }
    for (auto& [place, found] : by_place) {
      Finding& finding = findings_[place];
      if (finding.cases == 0 || index < finding.index)
        finding = {std::move(found), chosen.id, index, finding.cases};
      ++finding.cases;
    }
  }

  size_t checked() const { return checked_; }

  void add_to(Diagnostics& diagnostics) {
    for (auto& [place, finding] : findings_) {
      for (Diagnostic& each : finding.diagnostics) {
        if (finding.cases < checked_) {
          const size_t others = finding.cases - 1;
          each.notes.push_back(fmt::format("in the case {}{}", finding.id,
                                           others > 0 ? ", and " + counted(others, "other") : ""));
        }
        diagnostics.add(std::move(each));
      }
    }
  }

 private:
  using Place = std::tuple<std::string, uint32_t, Severity>;
  struct Finding {
    std::vector<Diagnostic> diagnostics;
    std::string id;
    size_t index = 0;
    size_t cases = 0;
  };

  std::map<Place, Finding> findings_;
  size_t checked_ = 0;
};

/// Visits the first case, the last, and then the others by a stride that spreads any early part of the tour
/// over all the axes.
void tour(const Sweep& sweep, const std::vector<SweepPoint>& points, bool every_case,
          SweepFindings& findings) {
  const size_t count = points.size();
  const double deadline = steady_seconds() + seconds_for_a_sweep;
  size_t stride = count * 618 / 1000;
  while (std::gcd(stride, count) != 1) ++stride;
  if (count > 0) findings.check(sweep[points[0]], 0);
  if (count > 1) findings.check(sweep[points[count - 1]], count - 1);
  for (size_t k = 1; k < count && (every_case || steady_seconds() < deadline); ++k) {
    const size_t index = k * stride % count;
    if (index != count - 1) findings.check(sweep[points[index]], index);
  }
}

/// Checks random cases of a sweep that is too long to list.
void check_sample(const Sweep& sweep, SweepFindings& findings) {
  SweepSampler sampler(sweep, 0);
  const double deadline = steady_seconds() + seconds_for_a_sweep;
  for (size_t k = 0; k == 0 || steady_seconds() < deadline; ++k) {
    const std::optional<SweepPoint> point = sampler.next();
    if (!point) break;
    findings.check(sweep[*point], k);
  }
}

/// Compiles the `across` checks for the first group that has several members.
void check_first_group(const Sweep& sweep, const AcrossSpec& across, std::span<const SweepPoint> points,
                       Diagnostics& diagnostics) {
  std::vector<std::optional<size_t>> of_point;
  const std::vector<CaseGroup> groups = find_groups(sweep, across, points, of_point);
  const auto group =
      std::ranges::find_if(groups, [](const CaseGroup& each) { return each.members.size() > 1; });
  if (group == groups.end()) return;
  std::vector<GroupMember> members;
  for (const SweepPoint point : group->members) members.push_back({sweep[point]});
  // A mistake in a declaration has been reported with its case.
  Diagnostics found;
  preflight_across(members, found);
  for (const Diagnostic& each : found.sorted()) {
    if (std::ranges::none_of(diagnostics.sorted(), [&](const Diagnostic& known) {
          return known.where.file == each.where.file && known.where.offset == each.where.offset;
        }))
      diagnostics.add(each);
  }
}

/// Returns the number of cases checked.
size_t check_document(const Document& document, const CheckOptions& options, Diagnostics& diagnostics,
                      Console& console) {
  for (const Diagnostic& each : document.diagnostics) diagnostics.add(each);
  if (!document.pipeline) return 0;
  std::optional<Sweep> sweep;
  std::optional<std::vector<SweepPoint>> points;
  if (!diagnostics.attempt([&] {
        sweep.emplace(document.pipeline, options.overrides, nullptr, nullptr, options.saved.cases);
        points = options.every_case ? sweep->list() : sweep->try_list();
      }))
    sweep.reset();
  SweepFindings findings;
  if (sweep && !points) {
    if (diagnostics.attempt([&] { check_sample(*sweep, findings); })) {
      console.remark(
          fmt::format("checked {} of '{}', whose sweep can be run only with --sample or `clpipe tune`",
                      counted(findings.checked(), "random case"), document.name));
    }
  } else if (sweep) {
    for (const Diagnostic& warning : sweep->warnings().sorted()) diagnostics.add(warning);
    tour(*sweep, *points, options.every_case, findings);
    if (findings.checked() < points->size()) {
      console.remark(fmt::format("checked {} of the {} cases of '{}'; --all-cases checks the rest",
                                 findings.checked(), points->size(), document.name));
    }
  } else {
    findings.check({document.pipeline, document.name, {}}, 0);
  }
  findings.add_to(diagnostics);
  if (const std::optional<AcrossSpec>& across = document.pipeline->across; across && sweep && points)
    check_first_group(*sweep, *across, *points, diagnostics);
  return findings.checked();
}

}  // namespace

ExitStatus check_files(const CheckOptions& options, Console& console) {
  std::vector<PipelineSource> sources;
  sources.reserve(options.paths.size());
  for (const std::string& path : options.paths) sources.push_back({path});
  const Documents loaded = load_documents(sources);
  require_declared(loaded, options.overrides);
  require_pipelines_for(options.saved, loaded);
  Diagnostics diagnostics;
  size_t cases = 0;
  for (const Document& document : loaded.documents) {
    cases += check_document(document, options, diagnostics, console);
  }

  Terminal& terminal = console.terminal();
  const std::vector<Diagnostic> found = diagnostics.sorted();
  for (const Diagnostic& each : found) console.show(Message::from(each));
  const size_t errors = std::ranges::count(found, Severity::error, &Diagnostic::severity);
  const size_t warnings = found.size() - errors;
  ExitStatus status = loaded.files.empty() ? ExitStatus::nothing_ran : ExitStatus::success;
  if (options.strict && warnings > 0) status = ExitStatus::failed;
  if (errors > 0) status = ExitStatus::wrong_input;
  if (!console.is_quiet() || status != ExitStatus::success) {
    terminal.out(
        fmt::format("checked {} in {}: {}{}", counted(cases, "case"), counted(loaded.files.size(), "file"),
                    errors > 0 ? counted(errors, "error") : "no errors",
                    warnings > 0 ? ", " + counted(warnings, "warning") : ""),
        status == ExitStatus::success ? Ink::good : Ink::bad);
    terminal.out("\n");
  }
  return status;
}

}  // namespace clpipe::core
