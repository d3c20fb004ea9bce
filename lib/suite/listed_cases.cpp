#include "suite/listed_cases.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "result/verdict.hpp"

namespace clpipe::core {

ListedCases::ListedCases(RunLog& log)
    : log_(log), options_(log.space().options()), end_(log.size()), file_order_(log) {
  for (size_t position = 0; position < log.size(); ++position) {
    if (log.space().series(log.ref(position)).can_run() && !log.ref(position).is_group) continue;
    log.store(position, log.space().blank(log.ref(position)));
    if (options_.fail_fast && went_wrong(log.result(position).status)) end_ = std::min(end_, position);
    log.release(position);
  }
}

std::optional<CaseJob> ListedCases::next() {
  while (next_ < end_ && log_.is_released(next_)) ++next_;
  if (next_ == end_ || file_order_.must_wait(next_)) return std::nullopt;
  return CaseJob{next_++, options_.settings};
}

void ListedCases::on_result(const CaseJob& job, CaseResult result) {
  file_order_.finish(job.position);
  has_failed_ = has_failed_ || went_wrong(result.status);
  const bool awaits_mutants = options_.mutate && result.status == Status::passed;
  log_.store(job.position, std::move(result));
  if (!awaits_mutants) log_.release(job.position);
  has_failed_ = has_failed_ || log_.has_failed_audit();
}

}  // namespace clpipe::core
