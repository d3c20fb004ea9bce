#include "batch/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "execute/run_case.hpp"
#include "report/terminal.hpp"
#include "result/summary.hpp"

namespace clpipe::core {
namespace {

/// A pipeline's ids start with its name, which its document may have had to change.
std::string renamed(const SuiteDocument& document, const std::string& id) {
  return document.name + id.substr(std::min(id.size(), document.pipeline->name.size()));
}

}  // namespace

Selection::Selection(const Suite& suite, std::vector<Target> targets, const BatchOptions& options)
    : suite_(suite), options_(options), targets_(std::move(targets)) {
  for (size_t target = 0; target < targets_.size(); ++target) {
    for (const SuiteDocument& document : suite.documents) {
      if (document.broken && target > 0) continue;
      const Series& made = series_.emplace_back(make_series(document, target));
      const size_t count = made.sweep ? made.sweep->size() : 1;
      for (uint32_t k = 0; k < count; ++k) entries_.push_back({static_cast<uint32_t>(series_.size() - 1), k});
    }
  }
  if (entries_.empty()) why_empty_ = "no *.yaml or *.yml file there has steps, streams or verify";
  if (!options.ids.empty() && !entries_.empty()) keep_named();
  if (!options.filters.empty() && !entries_.empty()) keep_filtered();
  if (options.shard) keep_shard();
}

Series Selection::make_series(const SuiteDocument& document, size_t target) const {
  Series made{&document, target};
  Diagnostics found;
  for (const Diagnostic& diagnostic : document.diagnostics) found.add(diagnostic);
  const Target& place = targets_[target];
  try {
    if (!document.broken) {
      made.sweep.emplace(document.pipeline, options_.overrides, place.device ? &*place.device : nullptr,
                         found);
    }
  } catch (const Error& error) {
    found.add(error.diagnostic());
  } catch (const Unresolved&) {
    // Its axes ask about the device, whose absence is the error.
    made.fault = Fault::run;
  }
  if (made.sweep && made.sweep->size() == 0) made.sweep.reset();
  if (document.broken || found.has_errors()) {
    made.fault = Fault::input;
  } else if (place.absence && (made.fault || !options_.list)) {
    found.add(*place.absence);
    made.fault = Fault::run;
  }
  for (const Diagnostic& diagnostic : found.sorted()) made.messages.push_back(Message::from(diagnostic));
  return made;
}

std::string Selection::own_id(Entry entry) const {
  const Series& of = series_[entry.series];
  return of.sweep ? renamed(*of.document, (*of.sweep)[entry.index].id) : of.document->name;
}

std::string Selection::id(size_t position) const {
  return series(position).document->qualifier + own_id(entries_[position]);
}

void Selection::keep_filtered() {
  // The cases of a broken document are unknown, and might have matched.
  std::erase_if(entries_, [&](Entry entry) {
    const std::string full_id = series_[entry.series].document->qualifier + own_id(entry);
    const auto matches = [&](const std::string& text) { return full_id.find(text) != std::string::npos; };
    const Series& of = series_[entry.series];
    return (of.sweep || !of.fault) && std::ranges::none_of(options_.filters, matches);
  });
  if (entries_.empty())
    why_empty_ = fmt::format("no case{} has '{}' in its id", options_.ids.empty() ? "" : " that --case names",
                             join(options_.filters, "' or '"));
}

void Selection::keep_named() {
  constexpr size_t most_candidates = 2000;
  std::set<std::string> wanted;
  for (const std::string& each : options_.ids) wanted.insert(printable_line(each));
  std::set<std::string> missing = wanted;
  std::vector<std::string> candidates;
  std::vector<bool> is_named;
  for (const Entry entry : entries_) {
    const std::string own = printable_line(own_id(entry));
    const std::string full =
        printable_line(suite_.files[series_[entry.series].document->file].path) + ":" + own;
    is_named.push_back(wanted.contains(own) || wanted.contains(full));
    missing.erase(own);
    missing.erase(full);
    if (candidates.size() < most_candidates) candidates.push_back(own);
  }
  std::vector<Entry> kept;
  bool any_unknown = false;
  for (size_t k = 0; k < entries_.size(); ++k) {
    // An id that is missing may be in a broken document.
    const bool is_unknown = !missing.empty() && !series(k).sweep && series(k).fault;
    if (is_named[k] || is_unknown) kept.push_back(entries_[k]);
    any_unknown = any_unknown || is_unknown;
  }
  entries_ = std::move(kept);
  if (missing.empty() || any_unknown) return;
  const std::string& first = *missing.begin();
  const std::string reason = fmt::format("no case has the id '{}'{}", first, suggestion(first, candidates));
  if (!entries_.empty()) fail_input({}, reason, {"--list shows the ids"});
  why_empty_ = reason;
}

void Selection::keep_shard() {
  Digest digest;
  for (const SuiteFile& each : suite_.files) digest.add_field(each.digest);
  digest.add_field(fmt::format("{} {} {}", options_.command, options_.run.strict, options_.run.sanitize));
  std::set<std::string> overrides;
  for (const Override& each : options_.overrides) overrides.insert(each.name + "=" + each.text);
  for (const std::string& each : overrides) digest.add_field(each);
  Shard shard = options_.shard.value_or(Shard());
  std::vector<Entry> kept;
  for (size_t k = 0; k < entries_.size(); ++k) {
    digest.add_field(own_id(entries_[k]));
    if (k % shard.count == shard.index - 1) kept.push_back(entries_[k]);
  }
  shard.cases = entries_.size();
  shard.fingerprint = digest.hex();
  shard_ = std::move(shard);
  if (kept.empty() && !entries_.empty())
    why_empty_ = "there are more shards than cases, and this one has none";
  entries_ = std::move(kept);
}

CaseResult Selection::blank(size_t position) const {
  const Series& of = series(position);
  CaseResult result;
  if (of.sweep) result = blank_result((*of.sweep)[index_in_series(position)]);
  result.id = id(position);
  result.file = file(position).path;
  if (of.document->pipeline) result.line = of.document->pipeline->where.line();
  if (!of.document->broken) result.device = target(position).label;
  if (!of.fault && !of.sweep) {
    result.status = Status::skipped;
    result.message = "'where' leaves no case of the sweep";
    result.messages = of.messages;
    if (options_.run.strict) fail_on_warning(result);
  }
  if (!of.fault) return result;
  const auto first = std::ranges::find(of.messages, Severity::error, &Message::severity);
  result.status = Status::error;
  result.fault = *of.fault;
  result.message = first != of.messages.end() ? first->text : "the pipeline has a mistake";
  result.messages = of.messages;
  return result;
}

void Selection::complete(size_t position, CaseResult& result) const {
  const Series& of = series(position);
  if (of.document->name != of.document->pipeline->name) result.id = renamed(*of.document, result.id);
  result.id.insert(0, of.document->qualifier);
  result.device = target(position).label;
  if (of.messages.empty()) return;
  std::erase_if(result.messages, [&](const Message& message) {
    return std::ranges::count(of.messages, message.rendered, &Message::rendered) > 0;
  });
  result.messages.insert(result.messages.begin(), of.messages.begin(), of.messages.end());
  if (options_.run.strict) fail_on_warning(result);
}

std::string Selection::rerun_command(size_t position) const {
  const Series& of = series(position);
  const std::string& path = file(position).path;
  std::string command =
      fmt::format("clpipe {} {}", options_.command, shell_quoted(path.starts_with('-') ? "./" + path : path));
  const auto add = [&](std::string_view option, const std::string& value) {
    command += fmt::format(" {}{}{}", option, value.starts_with('-') ? "=" : " ", shell_quoted(value));
  };
  for (const Override& each : options_.overrides) {
    if (!of.document->pipeline || !is_settable(*of.document->pipeline, each.name)) continue;
    add(each.is_axis ? "--sweep" : "-p", each.name + "=" + each.text);
  }
  const auto shares_file = [&](const SuiteDocument* other) { return other->file == of.document->file; };
  const bool has_siblings = (of.document != &suite_.documents.front() && shares_file(of.document - 1)) ||
                            (of.document != &suite_.documents.back() && shares_file(of.document + 1));
  if (has_siblings || (of.sweep && of.sweep->size() > 1)) add("--case", own_id(entries_[position]));
  const std::optional<DeviceInfo>& device = target(position).device;
  if (targets_.size() > 1 && device) {
    add("--device", std::to_string(device->index));
  } else if (!options_.device.empty()) {
    add("--device", options_.device);
  }
  if (options_.timeout > 0) add("--timeout", fmt::format("{}", options_.timeout));
  for (const auto& [is_on, flag] :
       {std::pair(options_.run.strict, " --strict"), std::pair(options_.run.sanitize, " --sanitize"),
        std::pair(options_.run.host_checks, " --host-checks"), std::pair(options_.no_cache, " --no-cache")}) {
    if (is_on) command += flag;
  }
  return command;
}

std::string shell_quoted(const std::string& word) {
  constexpr std::string_view safe =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (!word.empty() && word[0] != '=' && word.find_first_not_of(safe) == std::string::npos) return word;
  if (printable_line(word) == word) return fmt::format("'{}'", replace_all(word, "'", "'\\''"));
  return fmt::format("$'{}'", printable_line(replace_all(replace_all(word, "\\", "\\\\"), "'", "\\'")));
}

}  // namespace clpipe::core
