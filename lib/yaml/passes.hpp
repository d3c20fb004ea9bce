#pragma once

// What the two passes over a document share. Only lib/yaml includes this.

#include <optional>

#include "yaml/correction.hpp"
#include "yaml/document.hpp"
#include "yaml/yaml_text.hpp"

namespace clpipe::core {

struct SyntaxError {
  size_t begin = 0;
  size_t end = 0;
  std::string message;
  std::optional<Edit> edit;
  std::string note;
  bool is_warning = false;
};

/// A list or a map that is laid out by indentation.
struct IndentLevel {
  size_t column = 0;
  bool is_list = false;
};

/// One document, which lies from `start` to the end of the text, and the wording of its syntax errors.
struct YamlInput : YamlText {
  size_t start = 0;
  /// The copy of the file that yaml-cpp reads. Every byte keeps its offset.
  std::string& masked;
  const YamlKeys& keys;
  YamlFile& output;
  Diagnostics& mistakes;

  /// Gives a line one message, which shows it with the edits of all its errors.
  void report(std::vector<SyntaxError> errors) const;
  /// For the line at which yaml-cpp stopped, given the levels around the last value that it read. Empty if
  /// the line's layout is not the cause.
  std::optional<SyntaxError> explain_line(size_t offset, const std::vector<IndentLevel>& levels) const;
  /// Each of these two is empty if nothing is wrong. The second is for an unquoted value or key.
  std::optional<SyntaxError> wrong_line_start(size_t first) const;
  std::optional<SyntaxError> wrong_start(size_t begin, size_t end) const;
  SyntaxError needs_quotes(size_t begin, size_t end, std::string_view cause, std::string note = {}) const;
  /// For a value where a key and its colon should be, or else the `alternative`.
  SyntaxError not_an_entry(size_t begin, size_t end, const std::string& alternative) const;
  /// For more on the line after the quotes or brackets from `begin` to `end`.
  SyntaxError text_after(size_t begin, size_t end, bool takes_text) const;
  SyntaxError missing_comma(size_t end, size_t next) const;
  SyntaxError unclosed_quote(size_t open, bool in_brackets) const;
  SyntaxError unclosed(const std::vector<size_t>& brackets, size_t end) const;
};

/// Bytes with a meaning of their own in the masked copy.
constexpr char invalid_byte = '\x01';  ///< Starts a value whose mistake has been reported.
constexpr char padding_byte = '\xff';  ///< Between quotes, is left out of the text.
constexpr char stray_byte = '@';       ///< Makes yaml-cpp stop at a value that has no key or dash.

/// Hides from yaml-cpp what it would misread, and reports wrong quotes and brackets. False if a mistake
/// leaves the document's structure in doubt.
bool mask_document(const YamlInput& input);
/// Parses the masked document with yaml-cpp. Null if it does not parse, which has been reported.
const YamlNode* build_nodes(const YamlInput& input);
/// Throws an input error past the limit.
void check_nesting(size_t depth, const Location& where);

}  // namespace clpipe::core
