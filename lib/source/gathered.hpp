#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "data/terms.hpp"
#include "source/source_unit.hpp"

namespace clpipe::core {

/// What a ProgramSource holds: all that the compiler gets, and the way back from its messages.
struct GatheredSource {
  struct Piece {
    SourceUnit unit;
    /// The line of `text` that is the unit's first.
    size_t first_line = 0;
  };
  /// The compiler gets a copy under a plain name, and every `#include` of it is changed to that name. So no
  /// driver's search path, quoting or cache can give it another file than the one that was read here.
  struct Header {
    SourceUnit unit;
    std::string copy_name;
    /// A `#line`, and then the unit.
    std::string copy_text;
  };
  /// A line of `text` that is clpipe's, on behalf of something in the pipeline.
  struct OwnLine {
    Location where;
    /// Any error on the line stands for this one of `refusals`.
    std::optional<size_t> refusal;
  };

  /// A name that an `#if`, `#elif`, `#ifdef` or `#ifndef` tests, and that nothing defines.
  struct UndefinedTest {
    std::string name;
    Location where;
    /// Some directive asks whether it is defined, and not only for its value.
    bool asks_if_defined = false;
  };

  /// Only the preprocessor knows which directives count. One that is a mistake if it does count is changed to
  /// `#error`, this word and its index in `refusals`.
  static constexpr std::string_view refusal_word = "clpipe_refusal_";
  /// With an index, the name of the link that stands for one of `search_dirs`.
  static constexpr std::string_view link_word = "clpipe_folder_";

  std::string text;
  std::string options;
  /// Set for a .spv file, and then nothing is compiled from `text`.
  std::optional<std::string> module;
  /// Where the pipeline names the source, and the options.
  Location where;
  Location options_where;

  std::deque<Piece> pieces;
  std::deque<Header> headers;
  std::map<size_t, OwnLine> own_lines;
  std::vector<Diagnostic> refusals;
  /// What is doubtful, and no compiler would remark on.
  std::vector<Diagnostic> warnings;
  std::vector<UndefinedTest> undefined_tests;

  /// Every file that the compiler can read is among the units. If not, it needs `search_dirs`.
  bool is_complete = true;
  std::vector<std::filesystem::path> search_dirs;
  /// For a source that is incomplete only because macros name its headers: a digest of every file that they
  /// can lead to.
  std::optional<std::string> hidden_files_digest;
  /// An `#include <name>` names a file that only the driver may find.
  bool has_unfound_include = false;
  /// For CUDA C++, the name and text of a header for each include that is left to the toolkit.
  std::vector<std::pair<std::string, std::string>> wrappers;
  SourceLanguage language = SourceLanguage::opencl;
  /// The user's own `#line` directives make the compiler's line numbers unfit to look up.
  bool renumbers_lines = false;
  /// The macros that the prelude or a unit defines.
  std::set<std::string, std::less<>> macros;
  /// The options and the text of each substitution.
  std::string other_words;
};

}  // namespace clpipe::core
