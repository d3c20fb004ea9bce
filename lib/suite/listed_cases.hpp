#pragma once

#include <optional>

#include "suite/case_source.hpp"
#include "suite/file_order.hpp"

namespace clpipe::core {

/// Starts the cases of a RunLog in their order, each once its files allow.
class ListedCases final : public CaseSource {
 public:
  /// It releases at once the cases that cannot run, and those of groups, which the log's audit settles.
  explicit ListedCases(RunLog& log);

  std::optional<CaseJob> next() override;
  size_t backlog() const override { return end_ - next_; }
  bool wants_more() const override { return !has_failed_ || !options_.fail_fast; }
  /// Under `--mutate`, a case that has passed is stored but not released.
  void on_result(const CaseJob& job, CaseResult result) override;

 private:
  RunLog& log_;
  const SuiteOptions& options_;
  size_t next_ = 0;
  size_t end_;
  bool has_failed_ = false;
  FileOrder file_order_;
};

}  // namespace clpipe::core
