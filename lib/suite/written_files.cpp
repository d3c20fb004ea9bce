#include "suite/written_files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "base/files.hpp"

namespace clpipe::core {
namespace {

/// What a case leaves behind: its last `save` to each path, and its golden files unless it is an error.
std::vector<const WrittenFile*> lasting_writes(const CaseResult& result) {
  std::vector<const WrittenFile*> lasting;
  std::set<std::string_view> saved;
  for (auto file = result.written.rbegin(); file != result.written.rend(); ++file) {
    const bool lasts = is_staged(*file) ? result.status != Status::error : saved.insert(file->path).second;
    if (lasts && file->path != "/dev/null") lasting.push_back(&*file);
  }
  return lasting;
}

Message disagreement(const std::string& path, const CaseResult& first, const CaseResult& second) {
  const auto name = [&](const CaseResult& result) {
    return fmt::format("'{}'{}", result.id, first.device == second.device ? "" : " on " + result.device);
  };
  if (&first == &second) {
    return Message::from(
        {Severity::error,
         {},
         fmt::format("{} writes different bytes to '{}' twice", name(first), shown_path(path)),
         {"give each check a file of its own"}});
  }
  return Message::from(
      {Severity::error,
       {},
       fmt::format("{} and {} write different bytes to '{}'", name(first), name(second), shown_path(path)),
       {"put what differs between them in the path, as in out_${n}.npy"}});
}

Message input_clash(const std::string& path, const CaseResult& reader) {
  return Message::from(
      {Severity::error,
       {},
       fmt::format("--update will not replace '{}', which is an input of '{}'", shown_path(path), reader.id),
       {"keep expected values in a file of their own"}});
}

std::map<std::string_view, Message> refused_paths(const std::vector<CaseResult>& cases) {
  std::map<std::string_view, const CaseResult*> readers;
  for (const CaseResult& result : cases) {
    for (const std::string& input : result.inputs) readers.emplace(input, &result);
  }
  std::map<std::string_view, std::pair<const CaseResult*, std::string_view>> first_writes;
  std::map<std::string_view, Message> refused;
  for (const CaseResult& result : cases) {
    for (const WrittenFile* file : lasting_writes(result)) {
      if (refused.contains(file->path)) continue;
      const auto& [writer, digest] =
          first_writes.try_emplace(file->path, &result, file->digest).first->second;
      if (is_staged(*file) && readers.contains(file->path)) {
        refused[file->path] = input_clash(file->path, *readers[file->path]);
      } else if (digest != file->digest) {
        refused[file->path] = disagreement(file->path, *writer, result);
      }
    }
  }
  return refused;
}

}  // namespace

void refuse_conflicting_writes(std::vector<CaseResult>& cases) {
  const std::map<std::string_view, Message> refused = refused_paths(cases);
  for (CaseResult& result : cases) {
    if (result.status == Status::error) continue;
    for (const WrittenFile* file : lasting_writes(result)) {
      const auto found = refused.find(file->path);
      if (found != refused.end()) add_error(result, Fault::input, found->second);
    }
  }
}

std::set<std::string> withhold_unconfirmed(std::vector<CaseResult>& cases,
                                           const std::map<std::string, std::string>& unconfirmed) {
  std::set<std::string> untold;
  for (CaseResult& result : cases) {
    if (result.status == Status::error) continue;
    std::erase_if(result.written, [&](const WrittenFile& file) {
      const auto found = is_staged(file) ? unconfirmed.find(file.path) : unconfirmed.end();
      if (found == unconfirmed.end()) return false;
      std::string reason =
          fmt::format("--update will not write '{}': {}", shown_path(file.path), found->second);
      if (std::exchange(result.status, Status::failed) == Status::failed) {
        untold.insert(std::move(reason));
      } else {
        result.message = std::move(reason);
      }
      return true;
    });
  }
  return untold;
}

GoldenFiles::~GoldenFiles() {
  for (const auto& [target, hidden] : staged_) unlink(hidden.c_str());
}

void GoldenFiles::adopt(const CaseResult& result) {
  for (const WrittenFile& file : result.written) {
    if (!is_staged(file)) continue;
    const std::string& kept = staged_.try_emplace({file.path, file.digest}, file.staged).first->second;
    if (kept != file.staged) unlink(file.staged.c_str());
  }
}

void GoldenFiles::commit(std::vector<CaseResult>& cases) {
  const bool all_ran = std::ranges::count(cases, Status::not_run, &CaseResult::status) == 0;
  std::map<std::string, Message> failures;
  const auto commit_once = [&](const WrittenFile& file) {
    const auto hidden = staged_.extract({file.path, file.digest});
    try {
      if (hidden.empty()) return;
      AtomicFile::commit_staged(hidden.mapped(), file.path);
    } catch (const Error& error) {
      failures[file.path] = Message::from(error.diagnostic());
    }
  };
  for (CaseResult& result : cases) {
    if (!all_ran && result.status == Status::passed && std::ranges::any_of(result.written, is_staged)) {
      result.status = Status::not_run;
      result.message = "the run stopped early, so its golden files were left as they were";
    }
    for (WrittenFile& file : result.written) {
      if (!is_staged(file) || result.status != Status::passed) continue;
      commit_once(file);
      if (failures.contains(file.path)) {
        add_error(result, Fault::run, failures[file.path]);
      } else {
        file.staged.clear();
      }
    }
    std::erase_if(result.written, is_staged);
  }
}

}  // namespace clpipe::core
