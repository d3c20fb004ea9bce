#include "source/program_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "source/c_text.hpp"
#include "source/conditionals.hpp"
#include "source/gathered.hpp"
#include "source/hidden_includes.hpp"
#include "source/options.hpp"

namespace clpipe::core {
namespace {

namespace fs = std::filesystem;
using Substitution = ProgramSpec::Substitution;

bool is_source_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// How the file below `folder` is spelt that `name` would find on a system that ignores letter case and takes
/// backslashes; or empty.
fs::path loosely_named_file(const fs::path& folder, const fs::path& name) {
  fs::path spelt;
  for (const fs::path& part : fs::path(replace_all(name.string(), "\\", "/"))) {
    std::error_code ignored;
    fs::path match = part;
    if (!fs::exists(folder / spelt / part, ignored)) {
      for (const fs::path& entry : fs::directory_iterator(folder / spelt / ".", ignored)) {
        if (lower_case(entry.filename().native()) == lower_case(part.native())) match = entry.filename();
      }
    }
    spelt /= match;
  }
  return is_source_file(folder / spelt) ? spelt : fs::path();
}

/// Text of several lines stays one macro.
std::string macro_definition(std::string_view name, std::string_view text) {
  std::vector<std::string> lines;
  // Once lines are joined, a `//` comment would run on over the later ones.
  const std::string code =
      trim(text).find('\n') != std::string_view::npos ? without_comments(text) : std::string(text);
  for (std::string_view line : split(trim(code), '\n')) {
    line = trim(line);
    if (line.ends_with('\\')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  return fmt::format("#define {} {}\n", name, join(lines, " \\\n"));
}

class Gatherer {
 public:
  Gatherer(const ProgramSpec& spec, UnfoundInclude unfound, GatheredSource& result)
      : spec_(spec),
        unfound_(unfound),
        options_(read_options(spec)),
        result_(result),
        include_dirs_(spec.include_dirs) {
    include_dirs_.insert(include_dirs_.end(), options_.include_dirs.begin(), options_.include_dirs.end());
    for (const Substitution& each : spec.substitutions) substitutions_[each.name] = &each;
  }

  void gather(std::string_view preamble) {
    result_.options = options_.for_driver;
    result_.other_words = spec_.options;
    result_.is_complete = !options_.reads_files;
    std::vector<std::string> bodies;
    for (const ProgramSpec::Piece& piece : spec_.pieces) {
      result_.pieces.push_back({counted_in(piece.text ? SourceUnit::from_inline(*piece.text, piece.path)
                                                      : SourceUnit::from_file(piece.path, piece.where))});
    }
    bodies.reserve(result_.pieces.size());
    for (const GatheredSource::Piece& piece : result_.pieces) bodies.push_back(rewritten(piece.unit));
    // Rewriting one header finds more.
    for (size_t k = 0; k < result_.headers.size(); ++k) {  // NOLINT(modernize-loop-convert)
      GatheredSource::Header& header = result_.headers[k];
      header.copy_text = first_line_of(header.unit) + rewritten(header.unit);
    }

    add_fingerprint(bodies);
    add_own_lines(preamble, {result_.where});
    add_prelude();
    hide_constants_from_wrappers();
    for (size_t k = 0; k < bodies.size(); ++k) {
      add_text(first_line_of(result_.pieces[k].unit));
      result_.pieces[k].first_line = next_line_;
      add_text(bodies[k]);
    }
    if (result_.is_complete) return;
    add_epilogue();
    list_search_dirs();
    if (!options_.reads_files && unfound_ != UnfoundInclude::left_to_driver)
      result_.hidden_files_digest = digest_hidden_files(result_, prelude_);
  }

 private:
  static std::string first_line_of(const SourceUnit& unit) {
    return fmt::format("#line 1 {}\n", c_string_literal(unit.name()));
  }

  SourceUnit counted_in(SourceUnit unit) {
    total_bytes_ += unit.text().size();
    if (total_bytes_ > largest_source) {
      fail_input(result_.where, fmt::format("the source with its includes is larger than the limit of {}",
                                            byte_size(largest_source)));
    }
    return unit;
  }

  /// The unit's text with some directives changed, and every line where it was.
  std::string rewritten(const SourceUnit& unit) {
    const std::string& code = unit.code();
    if (has_word(code, "__has_include")) result_.is_complete = false;
    std::string text;
    size_t copied = 0;
    std::vector<std::string_view> conditions;
    for (const Directive& directive : directives_of(code)) {
      const std::optional<Change> change = change_for(unit, directive, conditions);
      if (!change) continue;
      const size_t at = change->part.data() - code.data();
      text.append(unit.text(), copied, at - copied).append(change->text);
      copied = at + change->part.size();
    }
    text.append(unit.text(), copied);
    if (!text.ends_with('\n')) text += '\n';
    if (trim(text).ends_with('\\')) text += '\n';
    return text;
  }

  struct Change {
    std::string_view part;
    std::string text;
  };

  std::optional<Change> change_for(const SourceUnit& unit, const Directive& directive,
                                   std::vector<std::string_view>& conditions) {
    const std::string_view name = directive.name;
    if (name == "include") return change_include(unit, directive);
    if (name == "define" || name == "undef") return change_macro(unit, directive, conditions);
    if (name.starts_with("if")) conditions.push_back(directive.rest);
    if (name == "endif" && !conditions.empty()) conditions.pop_back();
    if (name == "include_next" || name == "import" || name == "embed") result_.is_complete = false;
    if (name == "line" || (name[0] >= '0' && name[0] <= '9')) result_.renumbers_lines = true;
    return std::nullopt;
  }

  Change refuse(const Directive& directive, Diagnostic reason) {
    result_.refusals.push_back(std::move(reason));
    return {directive.name,
            fmt::format("error {}{} ", GatheredSource::refusal_word, result_.refusals.size() - 1)};
  }

  static Diagnostic overridden(const Substitution& substitution, Location where, std::string_view verb) {
    Diagnostic reason{
        .where = std::move(where),
        .message = fmt::format("the source {} '{}', which the pipeline sets", verb, substitution.name)};
    if (substitution.where.file) reason.notes.push_back("it is set at " + substitution.where.brief());
    reason.notes.push_back(fmt::format("to give it a default, put the #define between #ifndef {} and #endif",
                                       substitution.name));
    return reason;
  }

  /// `name` is a view into the unit's code. An #undef that nothing can notice only tidies up.
  bool may_be_used_after(const SourceUnit& unit, std::string_view name) const {
    const std::string_view rest =
        std::string_view(unit.code()).substr(name.data() + name.size() - unit.code().data());
    if (has_word(rest, name) || has_word(rest, "include")) return true;
    const auto uses_name = [&](const auto& other) {
      return &other.unit != &unit && has_word(other.unit.code(), name);
    };
    const auto& pieces = result_.pieces;
    const auto own = std::ranges::find_if(pieces, [&](const auto& piece) { return &piece.unit == &unit; });
    if (own != pieces.end()) return std::any_of(own, pieces.end(), uses_name);
    return std::ranges::any_of(pieces, uses_name) || std::ranges::any_of(result_.headers, uses_name);
  }

  void warn_if_default_is_true(Location where, std::string_view name, std::string_view text) {
    if (text != "1" && text != "true") return;
    result_.warnings.push_back(
        {Severity::warning,
         std::move(where),
         fmt::format("the pipeline makes '{}' false, which leaves it undefined, so this default turns it on",
                     name),
         {"to turn it off, define it as 0"}});
  }

  std::optional<Change> change_macro(const SourceUnit& unit, const Directive& directive,
                                     const std::vector<std::string_view>& conditions) {
    const std::string_view name = leading_word(directive.rest);
    const bool defines = directive.name == "define";
    if (defines) result_.macros.emplace(name);
    const auto found = substitutions_.find(name);
    if (found == substitutions_.end()) return std::nullopt;
    const Substitution& substitution = *found->second;
    if (defines) {
      // An #ifndef skips this line if the name is defined. If it is `false`, the line is the source's
      // default.
      const auto tests_name = [&](std::string_view condition) { return has_word(condition, name); };
      if (substitution.text || std::ranges::none_of(conditions, tests_name))
        return refuse(directive, overridden(substitution, unit.place(name), "redefines"));
      warn_if_default_is_true(unit.place(name), name, trim(directive.rest.substr(name.size())));
      return std::nullopt;
    }
    if (!substitution.text || !may_be_used_after(unit, name)) return std::nullopt;
    return refuse(directive, overridden(substitution, unit.place(name), "undefines"));
  }

  std::optional<Change> change_include(const SourceUnit& unit, const Directive& directive) {
    const std::string_view rest = directive.rest;
    const bool is_quoted = rest.starts_with('"');
    const size_t close =
        is_quoted || rest.starts_with('<') ? rest.find(is_quoted ? '"' : '>', 1) : std::string::npos;
    if (close == std::string::npos) {
      result_.is_complete = false;
      return std::nullopt;
    }
    const std::string_view spelled = rest.substr(0, close + 1);
    const fs::path name = rest.substr(1, close - 1);
    std::vector<fs::path> folders = include_dirs_;
    folders.insert(is_quoted ? folders.begin() : folders.end(), unit.folder());
    std::vector<std::string> tried;
    for (const fs::path& folder : folders) {
      if (is_source_file(folder / name)) {
        return Change{spelled, fmt::format("\"{}\"", copy_of(folder / name, unit.place(spelled)))};
      }
      tried.push_back(fmt::format("'{}'", folder.empty() ? "." : folder.string()));
    }
    if (options_.reads_files) return std::nullopt;
    Diagnostic missing{
        .where = unit.place(spelled),
        .message = fmt::format("cannot find '{}'; add its folder to `include_dirs`", name.string()),
        .notes = {"looked in " + join(tried, ", ")}};
    for (const fs::path& folder : folders) {
      const fs::path spelt = loosely_named_file(folder, name);
      if (spelt.empty()) continue;
      std::vector<std::string> causes;
      const std::string with_slashes = replace_all(name.string(), "\\", "/");
      if (with_slashes != name.string())
        causes.emplace_back("folders are separated by '/', not by a backslash");
      if (fs::path(with_slashes) != spelt) causes.emplace_back("letter case matters in a file's name");
      missing = {
          .where = unit.place(spelled),
          .message = fmt::format("cannot find '{}'; did you mean '{}'?", name.string(), spelt.string()),
          .notes = std::move(causes)};
      if (unfound_ != UnfoundInclude::wrapped) return refuse(directive, std::move(missing));
      break;
    }
    if (unfound_ == UnfoundInclude::wrapped) return Change{spelled, wrap(name, std::move(missing))};
    // It may be one of the compiler's own. Some drivers look in the working folder too.
    if (!is_quoted && !is_source_file(name)) {
      result_.has_unfound_include = true;
      if (unfound_ == UnfoundInclude::left_to_driver) {
        result_.is_complete = false;
        return std::nullopt;
      }
    }
    return refuse(directive, std::move(missing));
  }

  /// Returns the wrapper's name, in quotes.
  std::string wrap(const std::string& name, Diagnostic missing) {
    const size_t refusal = result_.refusals.size();
    result_.has_unfound_include = true;
    result_.refusals.push_back(std::move(missing));
    result_.wrappers.emplace_back(
        fmt::format("clpipe_toolkit_{}.h", refusal),
        fmt::format("#if __has_include(<{0}>)\n#include <{0}>\n#else\n#error {1}{2}\n#endif\n", name,
                    GatheredSource::refusal_word, refusal));
    return c_string_literal(result_.wrappers.back().first);
  }

  /// A constant such as `N` would break a header that has a template parameter of that name.
  void hide_constants_from_wrappers() {
    for (auto& [name, text] : result_.wrappers) {
      for (const Substitution& macro : spec_.substitutions) {
        if (macro.sort != Substitution::Sort::constant) continue;
        text.insert(0, fmt::format("#undef {}\n", macro.name));
        text += macro_definition(macro.name, result_.is_complete ? *macro.text : "clpipe_" + macro.name);
      }
    }
  }

  const std::string& copy_of(const fs::path& path, const Location& named_at) {
    std::error_code failure;
    const fs::path identity = fs::canonical(path, failure);
    const auto [entry, is_new] = header_at_.try_emplace(failure ? path : identity, result_.headers.size());
    if (is_new) {
      std::string plain = path.filename().string().substr(0, 64);
      std::ranges::replace_if(plain, [](char c) { return !is_word_character(c) && c != '.'; }, '_');
      result_.headers.push_back({.unit = counted_in(SourceUnit::from_file(path, named_at)),
                                 .copy_name = fmt::format("clpipe_{}_{}", entry->second + 1, plain)});
    }
    return result_.headers[entry->second].copy_name;
  }

  void add_text(std::string_view lines) {
    result_.text += lines;
    next_line_ += std::ranges::count(lines, '\n');
  }

  void add_own_lines(std::string_view lines, const GatheredSource::OwnLine& owner) {
    const size_t first = next_line_;
    add_text(lines);
    for (size_t line = first; line < next_line_; ++line) result_.own_lines[line] = owner;
  }

  void add_macro(const Substitution& macro, bool is_watched) {
    if (!macro.text) return add_own_lines(fmt::format("#undef {}\n", macro.name), {macro.where});
    const std::string heading = macro.name + macro.parameters;
    const std::string holder = is_watched && macro.parameters.empty() ? "clpipe_" + macro.name : heading;
    if (holder != heading) add_own_lines(macro_definition(macro.name, holder), {macro.where});
    add_own_lines(macro_definition(holder, *macro.text), {macro.where});
    result_.macros.insert(macro.name);
    result_.other_words += " " + *macro.text;
  }

  /// PoCL keys its own cache on the preprocessed text, and would answer with the warnings of another file, or
  /// of this one before its lines moved.
  void add_fingerprint(const std::vector<std::string>& bodies) {
    Digest digest;
    for (const GatheredSource::Piece& piece : result_.pieces) digest.add_field(piece.unit.name());
    for (const std::string& body : bodies) digest.add_field(body);
    add_own_lines(fmt::format("typedef int clpipe_source_{};\n", digest.hex().substr(0, 16)),
                  {result_.where});
  }

  void add_prelude() {
    for (const Substitution& macro : options_.macros) add_macro(macro, false);
    for (const Substitution& macro : spec_.substitutions) add_macro(macro, !result_.is_complete);
    prelude_ = result_.text;
  }

  /// A header that was not read here may redefine a substitution. One that is intact still leads to its
  /// holder, and so follows when that changes.
  void add_epilogue() {
    add_text(fmt::format("#line {} \"<clpipe>\"\n", next_line_ + 1));
    for (const Substitution& macro : spec_.substitutions) {
      if (!macro.text || !macro.parameters.empty()) continue;
      const size_t refusal = result_.refusals.size();
      result_.refusals.push_back(overridden(macro, result_.where, "redefines"));
      add_own_lines(fmt::format("#ifdef {0}\n#undef clpipe_{0}\n#define clpipe_{0} 1592590933\n"
                                "#if {0} != 1592590933\n#error\n#endif\n#endif\n",
                                macro.name),
                    {macro.where, refusal});
      // NVRTC reads the names of entry points after the source.
      add_own_lines(fmt::format("#undef clpipe_{}\n", macro.name) +
                        macro_definition("clpipe_" + macro.name, *macro.text),
                    {macro.where});
    }
  }

  void list_search_dirs() {
    const auto add = [&](const fs::path& folder) {
      if (std::ranges::count(result_.search_dirs, folder) == 0) result_.search_dirs.push_back(folder);
    };
    for (const GatheredSource::Piece& piece : result_.pieces) add(piece.unit.folder());
    for (const GatheredSource::Header& header : result_.headers) add(header.unit.folder());
    for (const fs::path& folder : include_dirs_) add(folder);
  }

  const ProgramSpec& spec_;
  UnfoundInclude unfound_;
  BuildOptions options_;
  GatheredSource& result_;
  std::vector<fs::path> include_dirs_;
  std::map<std::string_view, const Substitution*> substitutions_;
  std::map<fs::path, size_t> header_at_;
  std::string prelude_;
  uint64_t total_bytes_ = 0;
  size_t next_line_ = 1;
};

}  // namespace

ProgramSource::ProgramSource(const ProgramSpec& spec, UnfoundInclude unfound, std::string_view preamble) {
  auto gathered = std::make_shared<GatheredSource>();
  if (!spec.pieces.empty()) gathered->where = spec.pieces.front().where;
  gathered->options_where = spec.options_where;
  gathered->language = spec.language.value_or(SourceLanguage::opencl);
  Gatherer(spec, unfound, *gathered).gather(preamble);
  gathered->undefined_tests = find_undefined_tests(*gathered, spec);
  gathered_ = std::move(gathered);
}

ProgramSource::ProgramSource(GatheredSource gathered)
    : gathered_(std::make_shared<GatheredSource>(std::move(gathered))) {}

const std::string& ProgramSource::text() const { return gathered_->text; }

bool ProgramSource::mentions(std::string_view name) const {
  const auto holds_name = [&](const auto& part) { return has_word(part.unit.code(), name); };
  return !gathered_->is_complete || has_word(gathered_->other_words, name) ||
         std::ranges::any_of(gathered_->pieces, holds_name) ||
         std::ranges::any_of(gathered_->headers, holds_name);
}

}  // namespace clpipe::core
