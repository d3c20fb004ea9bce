#pragma once

#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/limits.hpp"
#include "pipeline/scan.hpp"

namespace clpipe::core {

/// The pass behind scan_yaml. It follows YAML's syntax just far enough to know where each value lies.
class TrapScanner {
 public:
  TrapScanner(std::shared_ptr<const SourceFile> file, Scan& scan, Mistakes& mistakes)
      : file_(std::move(file)), scan_(scan), mistakes_(mistakes) {}

  void scan(Scan::Document& document);

 private:
  static constexpr size_t none = std::string_view::npos;

  struct Trap {
    size_t begin = 0;
    size_t end = 0;
    std::string message;
    std::optional<Edit> edit;
    std::string note;
  };
  /// Thrown after a trap that leaves the structure in doubt.
  struct Lost : std::exception {};
  /// An open block list or map.
  struct Level {
    size_t column = 0;
    bool is_list = false;
  };
  /// The state inside `[]` and `{}`.
  struct Flow {
    std::vector<size_t> open;
    bool after_colon = false;
    bool after_item = false;
  };
  /// An unquoted value inside `[]` or `{}`, as its writer meant it.
  struct Plain {
    size_t begin = 0;
    size_t end = 0;
    size_t first_word_end = 0;
    std::vector<size_t> open;
    bool joined = false;
    bool cut_at_comma = false;
    bool has_question = false;
    /// The first byte that calls for quotes.
    size_t offender = none;
  };

  // scan.cpp
  char at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\n'; }
  bool is_space(size_t offset) const { return at(offset) == ' ' || at(offset) == '\t' || at(offset) == '\n'; }
  bool is_dash(size_t offset) const { return at(offset) == '-' && is_space(offset + 1); }
  bool is_colon(size_t offset) const { return at(offset) == ':' && is_space(offset + 1); }
  size_t skip_blanks(size_t offset) const;
  size_t line_end(size_t offset) const;
  size_t column_of(size_t offset) const;
  /// The next byte that is neither white space nor in a comment.
  size_t next_content(size_t offset) const;
  /// Whether a line that starts here is indented enough to continue the innermost block's value.
  bool is_inside_block(size_t offset) const;
  size_t word_end(size_t offset) const;
  size_t name_end(size_t offset) const;
  std::string_view spelled(size_t begin, size_t end) const;
  Location place(size_t begin, size_t end) const;
  void count_node(size_t depth);
  void mask(size_t begin, size_t end);
  void spoil(size_t begin, size_t end);
  [[noreturn]] void give_up(Trap trap);
  void report();

  // scan_scalar.cpp
  size_t closing_quote(size_t open, bool same_line) const;
  void quoted(bool in_flow);
  bool starts_badly(size_t begin) const;
  /// These two say whether they found a trap.
  bool check_start(size_t begin, size_t end);
  bool check_typographic_quotes(size_t begin, size_t end);
  void require_quotes(size_t begin, size_t end, std::string_view cause);
  void keep_null_as_text(size_t begin, size_t end);
  size_t second_key(size_t begin, size_t colon) const;
  [[noreturn]] void missing_colon(size_t key);
  [[noreturn]] void missing_space(size_t after);

  // scan_block.cpp
  bool next_line();
  void line();
  void enter(bool is_list);
  [[noreturn]] void misindented(bool is_list);
  [[noreturn]] void not_a_key(size_t begin);
  size_t plain_end(size_t begin) const;
  size_t find_colon(size_t begin, size_t end) const;
  size_t key_colon() const;
  void skip_anchor();
  void value(bool after_key);
  void enclosed_value();
  bool block_scalar();
  void plain_value(bool after_key);
  void continuation_lines(size_t begin, bool after_key);

  // scan_flow.cpp
  void flow();
  void advance_in(const Flow& state);
  void close(Flow& state);
  void flow_item(Flow& state);
  [[noreturn]] void never_closed(const Flow& state);
  [[noreturn]] void missing_comma(size_t after);
  bool takes_byte(Plain& plain, size_t offset, const Flow& state);
  bool takes_colon(Plain& plain, size_t offset, const Flow& state);
  bool is_stray_piece(size_t comma, const Flow& state) const;
  void flow_plain(const Flow& state);
  void check_flow_comment(const Plain& plain);

  std::shared_ptr<const SourceFile> file_;
  Scan& scan_;
  Mistakes& mistakes_;
  Weight weight_;

  /// The masked file, up to the end of this document.
  std::string_view text_;
  size_t at_ = 0;
  std::vector<Level> levels_;
  /// The last key or dash has had no value yet.
  bool awaits_value_ = true;
  /// The key whose value is being scanned, if any.
  std::string_view key_;
  std::vector<Trap> traps_;
};

}  // namespace clpipe::core
