#include "suite/case_space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "execute/run_case.hpp"
#include "result/fields.hpp"
#include "result/verdict.hpp"

namespace clpipe::core {
namespace {

/// A pipeline's ids start with its name, which its document may have had to change.
std::string renamed(const Document& document, const std::string& id) {
  return document.name + id.substr(std::min(id.size(), document.pipeline->name.size()));
}

}  // namespace

CaseSpace::CaseSpace(const Documents& documents, std::vector<Target> targets, const SuiteOptions& options,
                     TimeLimit& limit)
    : documents_(documents), options_(options), limit_(limit), targets_(std::move(targets)) {
  for (const Target& target : targets_) {
    for (const Document& document : documents.documents) {
      if (document.broken && &target != targets_.data()) continue;
      series_.push_back({&document, &target});
      Extra& extra = extras_.emplace_back();
      for (const Diagnostic& diagnostic : document.diagnostics) extra.diagnostics.add(diagnostic);
      guard(series_.size() - 1, [&](Series& series) {
        if (document.broken) return;
        limit.restart();
        series.backend = target.placement.backend_of(document.pipeline, &limit);
        const DeviceInfo* device = target.device ? &series.device() : nullptr;
        series.sweep.emplace(document.pipeline, options.overrides, device, &limit, options.saved.cases);
        extra.files.emplace(*document.pipeline, device, limit);
      });
    }
  }
}

/// Does work on a series' sweep, and brings its fault and messages up to date.
void CaseSpace::guard(size_t series, FunctionRef<void(Series&)> work) {
  Series& of = series_[series];
  Diagnostics& found = extras_[series].diagnostics;
  if (of.document->broken) of.fault = Fault::input;
  try {
    work(of);
  } catch (const Error& error) {
    found.add(error.diagnostic());
    of.fault = error.fault();
    of.sweep.reset();
  } catch (const Unresolved&) {
    // Its axes ask about the device, whose absence is the error.
    of.fault = Fault::run;
  }
  for (const Diagnostic& warning : of.sweep ? of.sweep->warnings().sorted() : std::vector<Diagnostic>())
    found.add(warning);
  if (const std::optional<Diagnostic>& absence = of.target->absence;
      absence && of.fault != Fault::input && (of.fault || !of.target->is_optional)) {
    found.add(*absence);
    of.fault = Fault::run;
  }
  of.messages.clear();
  for (const Diagnostic& diagnostic : found.sorted()) of.messages.push_back(Message::from(diagnostic));
}

std::vector<CaseRef> CaseSpace::select(size_t series,
                                       FunctionRef<std::vector<SweepPoint>(const Sweep&)> choose) {
  std::vector<CaseRef> refs;
  guard(series, [&](const Series& of) {
    if (!of.sweep) return;
    for (const SweepPoint point : choose(*of.sweep)) refs.push_back({series, point});
  });
  if (refs.empty()) series_[series].sweep.reset();
  if (refs.empty()) refs.push_back({series});
  extras_[series].cases = refs.size();
  return refs;
}

CaseGroup& CaseSpace::keep(CaseGroup group) { return groups_.emplace_back(std::move(group)); }

std::string CaseSpace::own_id(CaseRef ref) const {
  const Series& of = series(ref);
  if (ref.is_group) return renamed(*of.document, ref.group->id);
  return of.sweep ? renamed(*of.document, of.sweep->id(ref.point)) : of.document->name;
}

bool CaseSpace::passes_filters(CaseRef ref) const {
  if (options_.filters.empty()) return true;
  const std::string text = id(ref);
  return std::ranges::any_of(options_.filters,
                             [&](const std::string& part) { return text.find(part) != std::string::npos; });
}

SweepSampler CaseSpace::sampler(size_t series, const std::vector<SweepSampler::Pin>& pins) const {
  std::function<bool(SweepPoint)> wanted;
  if (!options_.filters.empty())
    wanted = [this, series](SweepPoint point) { return passes_filters({series, point}); };
  return {*series_[series].sweep, options_.seed, pins, std::move(wanted)};
}

CaseResult CaseSpace::blank(CaseRef ref) const {
  const Series& of = series(ref);
  CaseResult result;
  result.backend = of.backend;
  if (of.sweep) {
    const Case chosen = (*of.sweep)[ref.point];
    result = blank_result(chosen);
    limit_.restart();
    result.backend = of.target->placement.backend_of(chosen, &limit_);
  }
  if (ref.is_group) {
    result.id = ref.group->id;
    const CaseResult first = blank_result((*of.sweep)[ref.group->members.front()]);
    for (size_t k = 0; k < result.params.size(); ++k) {
      const bool varies = result.params[k].first == of.document->pipeline->across->axis.text ||
                          k >= first.params.size() || result.params[k] != first.params[k];
      if (varies) result.params[k].second = "*";
    }
  }
  result.id = of.document->qualifier + (of.sweep ? renamed(*of.document, result.id) : of.document->name);
  result.file = file(ref).path;
  if (of.document->pipeline) result.line = of.document->pipeline->where.line();
  if (!of.document->broken) result.device = of.target->label_for(result.backend);
  if (of.can_run()) return result;

  result.messages = of.messages;
  if (!of.fault) {
    result.status = Status::skipped;
    result.message = "'where' leaves no case of the sweep";
    if (options_.run.strict) fail_on_warning(result);
    return result;
  }
  const auto first = std::ranges::find(of.messages, Severity::error, &Message::severity);
  result.status = Status::error;
  result.fault = *of.fault;
  result.message = first != of.messages.end() ? first->text : "the pipeline has a mistake";
  return result;
}

void CaseSpace::complete(CaseRef ref, CaseResult& result) const {
  const Series& of = series(ref);
  if (of.document->name != of.document->pipeline->name) result.id = renamed(*of.document, result.id);
  result.id.insert(0, of.document->qualifier);
  result.device = of.target->label_for(result.backend);
  if (of.messages.empty()) return;
  std::erase_if(result.messages, [&](const Message& message) {
    return std::ranges::count(of.messages, message.rendered, &Message::rendered) > 0;
  });
  result.messages.insert(result.messages.begin(), of.messages.begin(), of.messages.end());
  if (options_.run.strict) fail_on_warning(result);
}

std::string CaseSpace::rerun_command(CaseRef ref) const {
  const Series& of = series(ref);
  const std::string& path = file(ref).path;
  std::string command = fmt::format("clpipe {} {}", options_.rerun_command,
                                    shell_quoted(path.starts_with('-') ? "./" + path : path));
  const auto add = [&](std::string_view option, const std::string& value) {
    command += fmt::format(" {}{}{}", option, value.starts_with('-') ? "=" : " ", shell_quoted(value));
  };
  for (const Override& each : options_.overrides) {
    if (!of.document->pipeline || !is_settable(*of.document->pipeline, each.name)) continue;
    add(each.is_axis ? "--sweep" : "-p", each.name + "=" + each.text);
  }
  if (!options_.saved.path.empty()) add("--cases-from", options_.saved.path);
  const std::vector<Document>& all = documents_.documents;
  const auto shares_file = [&](const Document* other) { return other->file == of.document->file; };
  const bool has_siblings = (of.document != &all.front() && shares_file(of.document - 1)) ||
                            (of.document != &all.back() && shares_file(of.document + 1));
  if (has_siblings || extras_[ref.series].cases > 1 ||
      (of.sweep && (options_.sample > 0 || options_.search || of.sweep->is_large())))
    add("--case", own_id(ref));
  if (targets_.size() > 1 && of.target->device) {
    add("--device", std::to_string(of.target->device->index));
  } else if (!options_.device.empty()) {
    add("--device", options_.device);
  }
  if (const std::optional<Backend> asked = of.target->placement.asked)
    add("--backend", std::string(word_for(*asked)));
  if (options_.timeout > 0) add("--timeout", fmt::format("{}", options_.timeout));
  for (const auto& [is_on, flag] :
       {std::pair(options_.run.strict, " --strict"), std::pair(options_.run.sanitize, " --sanitize"),
        std::pair(options_.mutate, " --mutate"), std::pair(options_.run.host_checks, " --host-checks"),
        std::pair(options_.no_cache, " --no-cache")}) {
    if (is_on) command += flag;
  }
  return command;
}

const std::vector<NamedFile>& CaseSpace::files_of(CaseRef ref) {
  static const std::vector<NamedFile> none;
  if (ref.is_group) return none;
  const std::optional<Sweep>& sweep = series(ref).sweep;
  std::optional<CaseFiles>& files = extras_[ref.series].files;
  const bool is_same_series = std::exchange(series_of_files_, ref.series) == ref.series;
  if (!sweep || !files) {
    files_.clear();
  } else if (!is_same_series || files->vary()) {
    files_ = files->of((*sweep)[ref.point]);
  }
  return files_;
}

bool CaseSpace::any_case_saves() const {
  return std::ranges::any_of(extras_, [](const Extra& extra) { return extra.files && extra.files->saves(); });
}

}  // namespace clpipe::core
