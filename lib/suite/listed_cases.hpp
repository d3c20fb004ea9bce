#pragma once

#include <map>
#include <optional>
#include <vector>

#include "suite/case_source.hpp"

namespace clpipe::core {

/// Starts the cases of a RunLog in their order. With several jobs, a case waits for each earlier one that
/// saves a file which it reads, or reads a file which it saves.
class ListedCases final : public CaseSource {
 public:
  /// It settles at once the cases that cannot run.
  explicit ListedCases(RunLog& log);

  std::optional<CaseJob> next() override;
  size_t backlog() const override { return end_ - next_; }
  bool wants_more() const override { return !has_failed_ || !options_.fail_fast; }
  /// Under `--mutate`, a case that has passed is stored but not released.
  void on_result(const CaseJob& job, CaseResult result) override;

 private:
  struct FileUse {
    std::vector<NamedFile> reads;
    std::vector<NamedFile> saves;
  };

  bool must_wait();

  RunLog& log_;
  const SuiteOptions& options_;
  size_t next_ = 0;
  size_t end_;
  bool has_failed_ = false;
  bool orders_files_;
  /// By position, for the cases that are under way and for the next one.
  std::map<size_t, FileUse> file_uses_;
};

}  // namespace clpipe::core
