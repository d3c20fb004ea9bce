#include "suite/find_files.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

void search_folder(const std::filesystem::path& folder, std::vector<FoundFile>& found) {
  std::error_code failure;
  std::vector<std::filesystem::directory_entry> entries;
  for (std::filesystem::directory_iterator each(folder, failure), end; each != end; each.increment(failure)) {
    entries.push_back(*each);
  }
  if (failure) found.push_back({folder, true, failure});
  std::sort(entries.begin(), entries.end());
  for (const std::filesystem::directory_entry& entry : entries) {
    const std::string extension = lower_case(entry.path().extension().native());
    const std::string& path = entry.path().native();
    if (entry.path().filename().native().starts_with('.')) continue;
    if (entry.is_directory(failure)) {
      if (!entry.is_symlink(failure)) search_folder(entry.path(), found);
    } else if ((extension == ".yaml" || extension == ".yml") && !entry.is_other(failure)) {
      found.push_back({path.substr(path.starts_with("./") ? path.find_first_not_of('/', 1) : 0)});
    }
  }
}

/// Two links to one file stay apart, since the paths in it are relative to each.
std::filesystem::path identity_of(const std::filesystem::path& file) {
  std::error_code failure;
  const auto folder =
      std::filesystem::canonical(std::filesystem::absolute(file, failure).parent_path(), failure);
  return failure ? file : folder / file.filename();
}

}  // namespace

std::vector<FoundFile> find_pipeline_files(const std::vector<std::string>& paths) {
  std::vector<FoundFile> found;
  for (const std::string& path : paths) {
    std::error_code missing;
    if (std::filesystem::is_directory(path, missing)) {
      search_folder(path, found);
    } else {
      found.push_back({path, true});
    }
  }
  std::vector<FoundFile> distinct;
  std::map<std::filesystem::path, size_t> places;
  for (const FoundFile& file : found) {
    const auto [place, is_new] = places.emplace(identity_of(file.path), distinct.size());
    if (is_new) distinct.push_back(file);
    if (file.is_named) distinct[place->second].is_named = true;
  }
  return distinct;
}

}  // namespace clpipe::core
