#include "suite/file_order.hpp"

#include <algorithm>

namespace clpipe::core {
namespace {

bool any_overlap(const std::vector<NamedFile>& these, const std::vector<NamedFile>& those) {
  return std::ranges::any_of(these, [&](const NamedFile& file) {
    return std::ranges::any_of(those, [&](const NamedFile& other) { return file.may_overlap(other); });
  });
}

}  // namespace

FileOrder::FileOrder(RunLog& log)
    : log_(log), is_needed_(log.space().options().jobs > 1 && log.space().any_case_saves()) {}

bool FileOrder::must_wait(size_t position) {
  if (!is_needed_) return false;
  const auto [entry, is_new] = uses_.try_emplace(position);
  FileUse& own = entry->second;
  if (is_new) {
    for (const NamedFile& file : log_.space().files_of(log_.ref(position))) {
      if (file.may_be_used) (file.role == NamedFile::Role::saved ? own.saves : own.reads).push_back(file);
    }
  }
  return std::any_of(uses_.begin(), entry, [&](const auto& earlier) {
    return any_overlap(earlier.second.saves, own.reads) || any_overlap(earlier.second.reads, own.saves);
  });
}

}  // namespace clpipe::core
