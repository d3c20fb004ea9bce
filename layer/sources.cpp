#include "sources.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string_view>

#include "base/files.hpp"
#include "base/text.hpp"
#include "source/c_text.hpp"
#include "source/options.hpp"
#include "source/source_unit.hpp"

namespace clpipe::core {
namespace {

namespace fs = std::filesystem;

/// The last part of an absolute path whose first folder exists, in the quotes that it had. Other text is
/// unchanged.
std::string without_folders(const std::string& text) {
  const std::string quote = text.size() > 2 && text.starts_with('"') && text.ends_with('"') ? "\"" : "";
  const fs::path path = text.substr(quote.size(), text.size() - 2 * quote.size());
  std::error_code missing;
  if (!path.is_absolute() || !path.has_relative_path() ||
      !fs::exists("/" / *path.relative_path().begin(), missing))
    return text;
  return quote + (path.has_filename() ? path : path.parent_path()).filename().string() + quote;
}

class HeaderCopier {
 public:
  HeaderCopier(const BuildOptions& options, const std::map<std::string, std::string>& embedded,
               std::map<std::string, std::string>& headers)
      : folders_(options.include_dirs), embedded_(embedded), headers_(headers) {
    folders_.emplace_back(".");
    for (const ProgramSpec::Substitution& macro : options.macros) {
      macros_[macro.name].clear();
      if (macro.text) macros_[macro.name].insert(*macro.text);
    }
  }

  /// The text with no folders in its directives. `folder` is where it was found, if it is a header.
  std::string rewritten(const std::string& text, const std::optional<fs::path>& folder) {
    const std::string code = without_comments(text);
    std::string result;
    size_t copied = 0;
    for (const auto& [name, rest] : directives_of(code)) {
      std::optional<std::string> replacement;
      if (name == "define") replacement = note_macro(rest);
      if (name == "include") replacement = copy_header(rest, folder);
      if (const size_t at = rest.find("\"/");
          at != rest.npos && (name == "line" || std::isdigit(name[0]) != 0))
        replacement = std::string(rest.substr(0, at + 1)).append(rest.substr(rest.rfind('/') + 1));
      if (!replacement) continue;
      const size_t at = rest.data() - code.data();
      result.append(text, copied, at - copied).append(*replacement);
      copied = at + rest.size();
    }
    return result.append(text, copied);
  }

 private:
  /// A macro that has several definitions is never expanded, since only the preprocessor knows which holds.
  /// It returns a new definition if this one is a path.
  std::optional<std::string> note_macro(std::string_view definition) {
    const std::string name(leading_word(definition));
    if (definition.substr(name.size()).starts_with('(')) return std::nullopt;
    const std::string text(trim(definition.substr(name.size())));
    macros_[name].insert(text);
    const std::string shortened = without_folders(text);
    return shortened == text ? std::nullopt : std::optional(name + " " + shortened);
  }

  /// The path in `"a.h"`, `<a.h>`, `NAME` or `QUOTE(FOLDER/a.h)`.
  std::string included_path(std::string_view spelled, int depth = 0) const {
    constexpr int deepest = 8;
    if (spelled.starts_with('"') || spelled.starts_with('<'))
      return std::string(spelled.substr(1, spelled.find_first_of("\">", 1) - 1));
    std::string path;
    for (spelled = trim(spelled.substr(spelled.rfind('(') + 1)); !spelled.empty() && spelled[0] != ')';) {
      const std::string word(spelled.substr(0, std::max<size_t>(leading_word(spelled).size(), 1)));
      const auto macro = macros_.find(word);
      const bool expands = macro != macros_.end() && macro->second.size() == 1 && depth < deepest;
      path += expands ? included_path(*macro->second.begin(), depth + 1) : word;
      spelled.remove_prefix(word.size());
    }
    return std::string(trim(path));
  }

  /// The new operand of the `#include`. A header that is not found is the compiler's own, or is never
  /// reached.
  std::optional<std::string> copy_header(std::string_view spelled, const std::optional<fs::path>& beside) {
    if (const auto macro = macros_.find(std::string(spelled));
        macro != macros_.end() && macro->second.size() > 1) {
      for (const std::string& each : std::set(macro->second)) {
        if (each.starts_with('"')) copy_header(each, beside);
      }
    }
    const fs::path path = included_path(spelled);
    for (const fs::path& name : {path, (beside.value_or("") / path).lexically_normal()}) {
      const auto given = embedded_.find(name);
      if (given != embedded_.end()) return copy_of(name, given->second);
    }
    std::vector<fs::path> folders = folders_;
    if (beside) folders.insert(spelled.starts_with('<') ? folders.end() : folders.begin(), *beside);
    for (const fs::path& folder : folders) {
      if (std::error_code missing; !fs::is_regular_file(folder / path, missing)) continue;
      return copy_of(real_path(folder / path), read_file(folder / path, largest_source));
    }
    return path.is_absolute() ? std::optional('"' + path.filename().string() + '"') : std::nullopt;
  }

  std::string copy_of(const fs::path& path, const std::string& text) {
    if (!names_.contains(path)) {
      std::string name = path.filename();
      while (headers_.contains(name)) name.insert(0, "other_");
      // The name is taken before the header is followed, since it may include itself.
      std::string& copy = headers_[names_[path] = name];
      copy = rewritten(text, path.parent_path());
    }
    return '"' + names_[path] + '"';
  }

  std::vector<fs::path> folders_;
  const std::map<std::string, std::string>& embedded_;
  std::map<std::string, std::string>& headers_;
  std::map<std::string, std::set<std::string>> macros_;
  std::map<fs::path, std::string> names_;
};

std::string macro_as_option(const ProgramSpec::Substitution& macro) {
  if (!macro.text) return "-U" + macro.name;
  const std::string option = "-D" + macro.name + "=" + *macro.text;
  const bool is_plain = option.find_first_of(" \t\r\n\"'") == std::string::npos;
  return is_plain ? option : '"' + replace_all(option, "\"", "\\\"") + '"';
}

/// For a unit whose macros the other units of its program must not see.
std::string with_own_macros(const CompiledUnit& unit) {
  std::string before;
  std::string after = "\n";
  for (const ProgramSpec::Substitution& macro : unit.macros) {
    before += macro.text ? "#define " + macro.name + " " + *macro.text + "\n" : "#undef " + macro.name + "\n";
    after.append("#undef ").append(leading_word(macro.name)).append("\n");
  }
  return before + unit.text + after;
}

}  // namespace

void ProgramFiles::compile(const std::string& text, const std::string& options,
                           const std::map<std::string, std::string>& embedded) {
  const BuildOptions read = read_options({.options = options});
  CompiledUnit unit{.macros = read.macros};
  std::string forced;
  for (const std::string_view word : split(read.for_driver, ' ')) {
    if (!unit.options.empty() && unit.options.back() == "-include") {
      forced += "#include \"" + replace_all(std::string(word), "\"", "") + "\"\n";
      unit.options.pop_back();
    } else if (!word.empty()) {
      unit.options.push_back(without_folders(std::string(word)));
    }
  }
  // pyopencl adds a line with a random name when its cache is off, which would make equal programs differ.
  const size_t end = text.rfind("\n\n__constant int pyopencl_defeat_cache_");
  unit.text = HeaderCopier(read, embedded, headers_).rewritten(forced + text.substr(0, end), std::nullopt);
  for (ProgramSpec::Substitution& macro : unit.macros) {
    if (macro.text) macro.text = without_folders(*macro.text);
  }
  units_.push_back(std::move(unit));
}

void ProgramFiles::link(const ProgramFiles& other) {
  // Joined units must read a header that they share only once, and must not mix up two of one name.
  constexpr std::string_view once = "#pragma once\n";
  std::vector<std::pair<std::string, std::string>> renamed;
  const auto with_new_names = [&](std::string text) {
    for (const auto& [from, to] : renamed) text = replace_all(text, '"' + from + '"', '"' + to + '"');
    return text;
  };
  std::vector<std::string> added;
  for (const auto& [name, text] : other.headers_) {
    std::string free = name;
    const auto is_same = [&](const std::string& own) {
      return own == text || own == std::string(once) + text;
    };
    while (headers_.contains(free) && !is_same(headers_[free])) free.insert(0, "other_");
    if (free != name) renamed.emplace_back(name, free);
    if (headers_.try_emplace(free, text).second) {
      added.push_back(free);
    } else if (!headers_[free].starts_with(once)) {
      headers_[free].insert(0, once);
    }
  }
  for (const std::string& name : added) headers_[name] = with_new_names(headers_[name]);
  for (const CompiledUnit& unit : other.units_) units_.emplace_back(unit).text = with_new_names(unit.text);
}

RecordedProgram ProgramFiles::joined() const {
  RecordedProgram program{.headers = {headers_.begin(), headers_.end()}};
  std::vector<std::string> options;
  for (const CompiledUnit& unit : units_) {
    program.units.push_back(units_.size() == 1 || unit.macros.empty() ? unit.text : with_own_macros(unit));
    for (const std::string& option : unit.options) {
      if (&unit == &units_.front() || std::ranges::count(options, option) == 0) options.push_back(option);
    }
  }
  if (units_.size() == 1)
    std::ranges::transform(units_[0].macros, std::back_inserter(options), macro_as_option);
  program.options = join(options, " ");
  return program;
}

}  // namespace clpipe::core
