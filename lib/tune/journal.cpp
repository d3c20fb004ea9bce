#include "tune/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "result/fields.hpp"
#include "result/json.hpp"
#include "suite/run_files.hpp"

namespace clpipe::core {
namespace {

std::string overrides_text(const std::vector<Override>& overrides) {
  std::set<std::string> each;
  for (const Override& given : overrides) each.insert(given.name + "=" + given.text);
  return join({each.begin(), each.end()}, " ");
}

}  // namespace

Journal::Journal(std::string path, CaseSpace& space) : path_(std::move(path)), space_(space) {
  std::error_code missing;
  if (std::filesystem::is_other(path_, missing))
    fail_input({}, fmt::format("the journal '{}' must be a plain file", path_));
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (file_.get() < 0)
    fail_run({},
             fmt::format("cannot open the journal '{}': {}", path_, std::generic_category().message(errno)));
  // Some file systems of clusters have no locks, and a journal is needed most there.
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail_input({}, fmt::format("another search is using the journal '{}'", path_));
  read_lines();
}

void Journal::read_lines() {
  constexpr std::string_view start = "{\"search\":";
  std::ifstream stream(path_, std::ios::binary);
  if (!stream) fail_run({}, fmt::format("cannot read the journal '{}'", path_));
  std::map<std::pair<size_t, std::string>, size_t> places;
  std::string line;
  for (size_t number = 1; std::getline(stream, line); ++number) {
    // A kill may have cut the last line short.
    if (stream.eof() && start.starts_with(std::string_view(line).substr(0, start.size()))) return;
    length_ += line.size() + 1;
    if (trim(line).empty() && !stream.eof()) continue;
    std::optional<JournalEntry> entry = stream.eof() ? std::nullopt : read_journal_line(line);
    if (!entry) {
      fail_input(
          {}, number == 1
                  ? fmt::format("'{}' is not a journal of `clpipe tune`; give --journal another name", path_)
                  : fmt::format("line {} of the journal '{}' is damaged", number, path_));
    }
    written_.insert(entry->inputs.begin(), entry->inputs.end());
    seconds_by_search_[entry->search] += std::max(entry->seconds - seconds_, 0.0);
    seconds_ = std::max(seconds_, entry->seconds);
    std::vector<JournalEntry>& entries = searches_[entry->search];
    const auto [place, is_new] = places.try_emplace({entry->search, entry->point}, entries.size());
    (is_new ? entries.emplace_back() : entries[place->second]) = std::move(*entry);
  }
}

/// From the journal's folder, so that the two can move together.
std::string Journal::name_of(const std::string& file) const {
  return fmt::format(
      "'{}'", printable_line(real_path(file).lexically_relative(real_path(path_).parent_path()).native()));
}

void Journal::refuse(const std::string& change) const {
  fail_input({}, fmt::format("the journal '{}' is from another search: {} has changed", path_, change),
             {"to start afresh, remove the journal or name another"});
}

void Journal::require_unchanged(Inputs more,
                                FunctionRef<std::optional<CaseRef>(const JournalEntry&)> case_of) {
  const SuiteOptions& options = space_.options();
  common_ = std::move(more);
  for (const PipelineFile& file : space_.documents().files)
    common_[name_of(file.path) + (file.includes.empty() ? "" : " or a file that it includes")] = file.digest;
  for (const Series& series : space_.series()) {
    common_["the list of pipelines"] += series.document->qualifier + series.document->name + ";";
    if (series.target->device) {
      const DeviceInfo& device = series.device();
      common_["the back end"] += fmt::format("{};", word_for(device.backend));
      if (series.document == space_.series()[0].document)
        common_["the device or its driver"] +=
            fmt::format("{}, {}, {};", device.name, device.platform, device.driver);
    }
  }
  common_["-p or --sweep"] = overrides_text(options.overrides);
  common_["--filter"] = join(options.filters, " ");
  common_["--strict or --sanitize"] = fmt::format("{} {}", options.run.strict, options.run.sanitize);
  common_["--timeout"] = fmt::format("{}", options.timeout);
  common_["--cases-from"] = "";
  for (const SavedCase& saved : options.saved.cases)
    common_["--cases-from"] += overrides_text(saved.values) + ";";

  std::set<std::string> compared;
  const auto compare = [&](const Inputs& inputs) {
    for (const auto& [what, value] : inputs) {
      const auto earlier = written_.find(what);
      if (earlier == written_.end() || earlier->second != value) refuse(what);
      compared.insert(what);
    }
  };
  if (!searches_.empty()) compare(common_);
  for (const auto& [search, entries] : searches_) {
    for (const JournalEntry& entry : entries) {
      const std::optional<CaseRef> ref = case_of(entry);
      if (!ref) refuse("the sweep");
      compare(inputs_of(*ref));
      compare(digests_of(entry.result.inputs));
    }
  }
  for (const auto& [what, value] : written_) {
    if (!compared.contains(what)) refuse(what);
  }
  if (ftruncate(file_.get(), static_cast<off_t>(length_)) != 0)
    fail_run({},
             fmt::format("cannot write the journal '{}': {}", path_, std::generic_category().message(errno)));
}

std::vector<JournalEntry> Journal::take(size_t search) { return std::exchange(searches_[search], {}); }

double Journal::seconds_after(size_t search) const {
  double sum = 0;
  for (auto later = seconds_by_search_.upper_bound(search); later != seconds_by_search_.end(); ++later)
    sum += later->second;
  return sum;
}

Journal::Inputs Journal::digests_of(const std::vector<std::string>& paths) {
  Inputs inputs;
  for (const std::string& path : paths) {
    if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) continue;
    const auto [digest, is_new] = digests_.try_emplace(path);
    if (is_new) digest->second = digest_of_file(path);
    inputs[name_of(path)] = digest->second;
  }
  return inputs;
}

Journal::Inputs Journal::inputs_of(CaseRef ref) {
  const std::vector<NamedFile>& files = space_.files_of(ref);
  Inputs inputs;
  for (const NamedFile& file : files) {
    const auto saves_it = [&](const NamedFile& other) {
      return other.role == NamedFile::Role::saved && other.may_overlap(file);
    };
    if (!file.may_be_used || std::ranges::any_of(files, saves_it)) continue;
    inputs.merge(digests_of(file.existing()));
  }
  return inputs;
}

void Journal::append(JournalEntry entry, const Inputs& inputs) {
  const Inputs modules = digests_of(entry.result.inputs);
  for (const Inputs* group : {&std::as_const(common_), &inputs, &modules}) {
    for (const auto& input : *group) {
      if (written_.insert(input).second) entry.inputs.emplace_back(input);
    }
  }
  const std::string line = journal_line(entry);
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = write(file_.get(), rest.data(), rest.size());
    if (count < 0 && errno != EINTR)
      fail_run({}, fmt::format("cannot write the journal '{}': {}", path_,
                               std::generic_category().message(errno)));
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

}  // namespace clpipe::core
