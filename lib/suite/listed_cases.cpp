#include "suite/listed_cases.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "result/verdict.hpp"

namespace clpipe::core {
namespace {

bool any_overlap(const std::vector<NamedFile>& these, const std::vector<NamedFile>& those) {
  return std::ranges::any_of(these, [&](const NamedFile& file) {
    return std::ranges::any_of(those, [&](const NamedFile& other) { return file.may_overlap(other); });
  });
}

}  // namespace

ListedCases::ListedCases(RunLog& log)
    : log_(log),
      options_(log.space().options()),
      end_(log.size()),
      orders_files_(options_.jobs > 1 && log.space().any_case_saves()) {
  for (size_t position = 0; position < log.size(); ++position) {
    if (log.space().series(log.ref(position)).can_run()) continue;
    log.store(position, log.space().blank(log.ref(position)));
    if (options_.fail_fast && went_wrong(log.result(position).status)) end_ = std::min(end_, position);
    log.release(position);
  }
}

std::optional<CaseJob> ListedCases::next() {
  while (next_ < end_ && log_.is_released(next_)) ++next_;
  if (next_ == end_ || (orders_files_ && must_wait())) return std::nullopt;
  return CaseJob{next_++, options_.settings};
}

bool ListedCases::must_wait() {
  const auto [entry, is_new] = file_uses_.try_emplace(next_);
  FileUse& own = entry->second;
  if (is_new) {
    for (const NamedFile& file : log_.space().files_of(log_.ref(next_))) {
      if (file.may_be_used) (file.role == NamedFile::Role::saved ? own.saves : own.reads).push_back(file);
    }
  }
  return std::any_of(file_uses_.begin(), entry, [&](const auto& earlier) {
    return any_overlap(earlier.second.saves, own.reads) || any_overlap(earlier.second.reads, own.saves);
  });
}

void ListedCases::on_result(const CaseJob& job, CaseResult result) {
  file_uses_.erase(job.position);
  has_failed_ = has_failed_ || went_wrong(result.status);
  const bool awaits_mutants = options_.mutate && result.status == Status::passed;
  log_.store(job.position, std::move(result));
  if (!awaits_mutants) log_.release(job.position);
}

}  // namespace clpipe::core
