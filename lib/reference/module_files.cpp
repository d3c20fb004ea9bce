#include "reference/module_files.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <system_error>
#include <vector>

namespace clpipe::core {

std::set<std::string> module_files(const std::string& module, const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::set<std::string> files;
  std::vector<std::string> names = {module};
  const auto add = [&](const fs::path& file) {
    std::error_code missing;
    if (!fs::is_regular_file(file, missing) || !files.insert(file.lexically_relative(folder)).second) return;
    std::ifstream text(file);
    for (std::string line; std::getline(text, line);) {
      std::ranges::replace(line, ',', ' ');
      std::istringstream words(line);
      std::string word;
      if (!(words >> word) || (word != "import" && word != "from")) continue;
      while (words >> word && word != "import" && !word.starts_with('#')) names.push_back(word);
    }
  };
  while (!names.empty()) {
    const std::string name = names.back().substr(0, names.back().find_first_of("./"));
    names.pop_back();
    if (name.empty()) continue;
    add(folder / (name + ".py"));
    std::error_code missing;
    for (fs::recursive_directory_iterator entry(folder / name, missing), end; !missing && entry != end;
         entry.increment(missing)) {
      if (entry->path().extension() == ".py") add(entry->path());
    }
  }
  return files;
}

}  // namespace clpipe::core
