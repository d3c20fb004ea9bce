#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "result/result.hpp"

namespace clpipe::core {

/// Bounds the detail that a run keeps in memory. The first cases keep all of theirs; statuses, counts and
/// one-line reasons are always kept.
class DetailBudget {
 public:
  /// Appends as much of `text` as a case may keep, and a line that says so where the rest is dropped.
  void capture(std::string& output, std::string_view text);
  void trim(CaseResult& result);

 private:
  void trim(CheckResult& check);
  void trim(Timeline& timeline);
  bool affords_text(size_t bytes);

  size_t output_left_ = 32 << 20;
  size_t text_left_ = 16 << 20;
  size_t previews_left_ = 100;
  size_t table_values_left_ = 500'000;
  size_t commands_left_ = 200'000;
};

}  // namespace clpipe::core
