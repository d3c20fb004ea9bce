#include "batch/case_files.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_set>
#include <utility>

#include "base/files.hpp"
#include "base/function_ref.hpp"
#include "expand/named_files.hpp"
#include "result/summary.hpp"

namespace clpipe::core {
namespace {

using FileRole = NamedFile::Role;

void visit_case_files(const Selection& selection,
                      FunctionRef<void(size_t position, const NamedFile& file)> visit) {
  const Series* series = nullptr;
  std::optional<NamedFiles> named;
  std::vector<NamedFile> files;
  for (size_t position = 0; position < selection.size(); ++position) {
    const Series& of = selection.series(position);
    if (!of.sweep) continue;
    const bool is_first = std::exchange(series, &of) != &of;
    if (is_first) named.emplace(*of.document->pipeline);
    if (is_first || named->vary()) {
      const std::optional<DeviceInfo>& device = selection.target(position).device;
      files = named->of((*of.sweep)[selection.index_in_series(position)], device ? &*device : nullptr);
    }
    for (const NamedFile& file : files) visit(position, file);
  }
}

}  // namespace

void protect_case_files(const Selection& selection, const ReportFiles& reports) {
  constexpr std::array roles = {"kernel", "data file", "golden file", "saved file"};
  if (reports.empty()) return;
  std::unordered_set<std::string> seen;
  visit_case_files(selection, [&](size_t /*position*/, const NamedFile& file) {
    if (seen.insert(file.path.native()).second)
      reports.protect(file.path, roles.at(static_cast<size_t>(file.role)));
  });
}

void add_named_inputs(const Selection& selection, std::vector<CaseResult>& cases) {
  visit_case_files(selection, [&](size_t position, const NamedFile& file) {
    CaseResult& result = cases[position];
    if (file.role != FileRole::kernel &&
        (file.role != FileRole::data || !file.may_be_used || result.status == Status::passed))
      return;
    const std::string path = real_path(file.path);
    if (std::ranges::count(result.inputs, path) == 0) result.inputs.push_back(path);
  });
}

std::map<std::string, std::string> unconfirmed_golden_files(const Selection& selection,
                                                            const std::vector<CaseResult>& cases) {
  std::map<std::string, std::string> unconfirmed;
  visit_case_files(selection, [&](size_t position, const NamedFile& file) {
    const CaseResult& result = cases[position];
    // What a case with `xfail` gives is known to be wrong.
    const bool counts = went_wrong(result.status) && !selection.series(position).document->pipeline->xfail;
    if (!counts || file.role != FileRole::expected || !file.may_be_used) return;
    const std::string path = real_path(file.path);
    if (std::ranges::count(result.written, path, &WrittenFile::path) == 0)
      unconfirmed.emplace(path, result.id);
  });
  return unconfirmed;
}

}  // namespace clpipe::core
