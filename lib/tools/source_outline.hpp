#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "program/built_program.hpp"
#include "source/gathered.hpp"

namespace clpipe::core {

/// The functions, macros and structs of a source, read from its text for what no compiler tells. The
/// preprocessor is not run, so everything here is a guess. The source must outlive it.
class SourceOutline {
 public:
  explicit SourceOutline(const ProgramSource& source);

  /// The headers and files, without their comments.
  const std::vector<std::string_view>& units() const { return units_; }
  /// The body of a function, then those of the functions and macros that it uses. For a function that a macro
  /// makes, it is the whole source.
  std::string code_reached_from(std::string_view function) const;
  /// The text of the first `#define` of a name that has no parameters.
  std::optional<std::string_view> macro_text(std::string_view name) const;
  /// The scalar or vector that a name stands for, through typedefs and macros. An enum counts as `int`.
  std::optional<Type> type_named(std::string_view name) const;
  /// The struct of `parameter`, if its declaration is plain and the compiler agrees with that reading of it.
  std::optional<Type> declared_struct(BuiltProgram& program, const Parameter& parameter) const;
  /// For a source in which the compiler found no kernel: that they are under an `#if` on an undefined name,
  /// or are templates. It is empty if neither holds.
  std::string why_kernels_are_hidden() const;

 private:
  void read_macros(std::string_view code);
  void read_typedefs(std::string_view code);
  std::optional<Field> field_from(std::string_view declarator, const Type& type) const;

  const GatheredSource& source_;
  std::vector<std::string_view> units_;
  std::multimap<std::string_view, std::string_view> functions_;
  /// What follows the name in each `#define`.
  std::multimap<std::string_view, std::string_view> macros_;
  std::map<std::string_view, std::string_view> typedefs_;
};

/// The names and numbers in some code, in order.
std::vector<std::string_view> words_in(std::string_view code);
/// The code on either side of `part`, which is a view of `code`, without the blanks next to it.
std::string_view code_before(std::string_view code, std::string_view part);
std::string_view code_after(std::string_view code, std::string_view part);
/// Each place at which `word` stands in `code`, as a view of it.
std::vector<std::string_view> uses_of(std::string_view code, std::string_view word);
std::string_view trailing_word(std::string_view text);
/// What the bracket that `text` starts with encloses.
std::string_view enclosed_by_bracket(std::string_view text);

}  // namespace clpipe::core
