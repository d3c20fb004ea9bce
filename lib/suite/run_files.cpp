#include "suite/run_files.hpp"

#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "result/verdict.hpp"

namespace clpipe::core {
namespace {

using FileRole = NamedFile::Role;

}  // namespace

std::string digest_of_file(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  Digest digest;
  for (std::vector<char> chunk(size_t{1} << 16); stream;) {
    stream.read(chunk.data(), std::ssize(chunk));
    digest.add(std::as_bytes(std::span(chunk).first(stream.gcount())));
  }
  return digest.hex();
}

void protect_case_files(CaseSpace& space, std::span<const CaseRef> refs, const ReportFiles& reports) {
  constexpr std::array roles = {"kernel", "data file", "golden file", "golden file", "saved file"};
  if (reports.empty()) return;
  std::unordered_set<std::string> seen;
  for (const CaseRef ref : refs) {
    for (const NamedFile& file : space.files_of(ref)) {
      const char* role = roles.at(static_cast<size_t>(file.role));
      if (!file.suffix && seen.insert(file.path).second) reports.protect(file.path, role);
      if (!file.suffix) continue;
      for (const std::string& report : reports.real_paths()) {
        if (file.matches(report)) reports.protect(report, role);
      }
    }
  }
}

std::vector<Shard::Input> digest_inputs(CaseSpace& space, std::span<const CaseRef> refs) {
  std::set<std::tuple<size_t, std::string, std::optional<std::string>, bool>> seen;
  std::set<std::pair<size_t, std::string>> read;
  std::set<std::string> saved;
  for (const CaseRef ref : refs) {
    const size_t pipeline = space.series(ref).document->file;
    for (const NamedFile& file : space.files_of(ref)) {
      const bool is_saved = file.role == FileRole::saved;
      if (!file.may_be_used || !seen.emplace(pipeline, file.path, file.suffix, is_saved).second) continue;
      for (const std::string& path : file.existing())
        is_saved ? void(saved.insert(path)) : void(read.emplace(pipeline, path));
    }
  }
  std::vector<Shard::Input> inputs;
  std::map<std::string, std::string> digests;
  for (const auto& [pipeline, path] : read) {
    if (saved.contains(path)) continue;
    std::string& digest = digests[path];
    if (digest.empty()) digest = digest_of_file(path);
    const std::filesystem::path folder = real_path(space.documents().files[pipeline].path).parent_path();
    inputs.push_back({pipeline, std::filesystem::path(path).lexically_relative(folder), digest});
  }
  return inputs;
}

void add_named_inputs(CaseSpace& space, std::span<const CaseRef> refs, std::vector<CaseResult>& results) {
  for (size_t k = 0; k < refs.size(); ++k) {
    std::vector<std::string>& inputs = results[k].inputs;
    std::set<std::string> listed(inputs.begin(), inputs.end());
    for (const NamedFile& file : space.files_of(refs[k])) {
      const bool is_input =
          file.role == FileRole::kernel || (file.role == FileRole::data && file.may_be_used);
      if (is_input && !file.suffix && listed.insert(file.path).second) inputs.push_back(file.path);
    }
  }
}

std::map<std::string, std::string> unconfirmed_golden_files(CaseSpace& space, std::span<const CaseRef> refs,
                                                            const std::vector<CaseResult>& results) {
  std::map<std::string, std::string> unconfirmed;
  std::map<const CaseGroup*, std::vector<std::string_view>> written_by_members;
  for (size_t k = 0; k < refs.size(); ++k) {
    if (refs[k].group != nullptr) {
      for (const WrittenFile& file : results[k].written)
        written_by_members[refs[k].group].push_back(file.path);
    }
    if (!went_wrong(results[k].status)) continue;
    // A group's members come before it.
    if (refs[k].is_group) {
      for (const std::string_view path : written_by_members[refs[k].group])
        unconfirmed.emplace(path, fmt::format("'{}' did not pass", results[k].id));
    }
    std::set<std::string_view> written;
    for (const WrittenFile& file : results[k].written) written.insert(file.path);
    for (const NamedFile& file : space.files_of(refs[k])) {
      if (file.role != FileRole::expected || !file.may_be_used) continue;
      for (const std::string& path : file.suffix ? file.existing() : std::vector{file.path}) {
        if (!written.contains(path))
          unconfirmed.emplace(path,
                              fmt::format("'{}' checks it too, and gave no values for it", results[k].id));
      }
    }
  }
  return unconfirmed;
}

}  // namespace clpipe::core
