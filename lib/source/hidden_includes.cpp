#include "source/hidden_includes.hpp"

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "source/c_text.hpp"
#include "source/macro_expansion.hpp"

#include <filesystem>
#include <set>
#include <utility>

namespace clpipe::core {
namespace {

class HiddenFileFinder {
 public:
  explicit HiddenFileFinder(const GatheredSource& source) : source_(source) {}

  /// Notes the macros and the includes of some code. `is_gathered` says that the headers which it names in so
  /// many words have been read already.
  void scan(const std::string& code, const std::filesystem::path& folder, bool is_gathered) {
    for (const char* word : {"__has_include", "__has_include_next", "__DATE__", "__TIME__", "__TIMESTAMP__"})
      is_known_ = is_known_ && !has_word(code, word);
    for (const auto& [kind, rest] : directives_of(code)) {
      const std::string_view name = leading_word(rest);
      if (kind == "define") macros_[std::string(name)].emplace(rest.substr(name.size()));
      if (kind == "include" && !(is_gathered && name.empty())) includes_.emplace(folder, rest);
      if (kind == "include_next" || kind == "import" || kind == "embed") is_known_ = false;
    }
  }

  std::optional<std::string> digest() {
    // A header may define the macro that names another.
    for (size_t before = SIZE_MAX; is_known_ && std::exchange(before, files_.size()) != files_.size();) {
      for (const auto& [folder, text] : std::set(includes_)) follow(folder, text);
    }
    return is_known_ ? std::optional(digest_.hex()) : std::nullopt;
  }

 private:
  void follow(const std::filesystem::path& own_folder, const std::string& text) {
    const auto expansions = leading_word(text).empty() ? std::set{text} : possible_expansions(text, macros_);
    is_known_ = is_known_ && expansions;
    for (const std::string& each : expansions.value_or(std::set<std::string>())) {
      if (!each.starts_with('"') && !each.starts_with('<')) continue;
      const std::string name = each.substr(1, each.find(each[0] == '"' ? '"' : '>', 1) - 1);
      // Compilers differ in the blanks that they keep between the parts of a name.
      for (const std::string& spelling : std::set{name, replace_all(name, " ", "")}) {
        look_at(own_folder / spelling);
        for (const std::filesystem::path& folder : source_.search_dirs) look_at(folder / spelling);
        // Some drivers look in the working folder too.
        look_at(spelling);
      }
    }
  }

  /// The digest takes in where each file was found, since that decides which of several the compiler reads.
  void look_at(const std::filesystem::path& path) {
    std::error_code missing;
    const bool exists = std::filesystem::is_regular_file(path, missing);
    const std::filesystem::path place = exists ? real_path(path.parent_path() / ".") / path.filename() : "";
    digest_.add_field(place.native());
    if (!exists || !files_.insert(place).second) return;
    const SourceUnit unit = SourceUnit::from_file(place, source_.where);
    digest_.add_field(unit.text());
    bytes_ += unit.text().size();
    // Not every driver tells of the program-scope variables of OpenCL C 2, and a cached program must have
    // none.
    const bool may_have_variables = source_.options.find("-cl-std=CL2") != std::string::npos ||
                                    source_.options.find("-cl-std=CLC++") != std::string::npos;
    if (bytes_ > largest_source || (may_have_variables && declares_lasting_variable(unit.code())))
      is_known_ = false;
    if (is_known_) scan(unit.code(), unit.folder(), false);
  }

  const GatheredSource& source_;
  MacroDefinitions macros_;
  /// What follows each `#include`, with the folder of its file.
  std::set<std::pair<std::filesystem::path, std::string>> includes_;
  std::set<std::filesystem::path> files_;
  Digest digest_;
  uint64_t bytes_ = 0;
  bool is_known_ = true;
};

}  // namespace

std::optional<std::string> digest_hidden_files(const GatheredSource& source, const std::string& prelude) try {
  HiddenFileFinder finder(source);
  finder.scan(without_comments(prelude), {}, true);
  for (const GatheredSource::Piece& piece : source.pieces)
    finder.scan(piece.unit.code(), piece.unit.folder(), true);
  for (const GatheredSource::Header& header : source.headers)
    finder.scan(header.unit.code(), header.unit.folder(), true);
  return finder.digest();
} catch (const Error&) {
  // A file that cannot be read is a mistake only if the compiler gets to it.
  return std::nullopt;
}

}  // namespace clpipe::core
