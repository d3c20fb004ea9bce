#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/source.hpp"
#include "data/number.hpp"
#include "data/region.hpp"

namespace clpipe::core {

struct Lexeme {
  enum class Sort : uint8_t { end, number, word, symbol, quoted };

  Sort sort = Sort::end;
  std::string_view text;
  /// Its bytes in the SourceText.
  Range span;
  Number value;
  /// A number with the suffix `f`.
  bool is_float = false;
};

/// Finds the place in the file of bytes of a SourceText.
class Locator {
 public:
  explicit Locator(const SourceText& source);

  Location locate(Range span) const;
  std::string_view text() const { return source_.text; }

 private:
  const SourceText& source_;
  /// Empty if the file spells the text byte for byte.
  std::vector<uint32_t> offsets_;
};

/// Cuts a part of a SourceText into numbers, words, symbols and quoted texts.
class Lexer {
 public:
  Lexer(const Locator& locator, Range part);

  Lexeme next();

 private:
  void skip_blanks();
  Lexeme number();
  Lexeme word();
  Lexeme symbol();
  Lexeme quoted();
  Lexeme take(Lexeme::Sort sort, size_t length);
  [[noreturn]] void fail_character() const;

  const Locator& locator_;
  /// Up to the end of the part.
  std::string_view text_;
  size_t at_;
};

}  // namespace clpipe::core
