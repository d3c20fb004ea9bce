#include "tools/source_outline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

constexpr size_t nowhere = std::string_view::npos;

/// The name of the function whose body opens at `brace`; empty if the brace opens something else.
std::string_view function_opened_at(std::string_view code, size_t brace) {
  std::string_view head = trim(code.substr(0, brace));
  if (!head.ends_with(')')) return {};
  for (size_t depth = 0; !head.empty();) {
    const char last = head.back();
    head.remove_suffix(1);
    if (last == ')') ++depth;
    if (last == '(' && --depth == 0) break;
  }
  const std::string_view name = trailing_word(trim(head));
  return has_word("if for while switch", name) ? std::string_view() : name;
}

/// Between the braces of `struct Name {...}` or `struct {...} Name`.
std::string_view members_of(const std::vector<std::string_view>& units, std::string_view name) {
  for (const std::string_view code : units) {
    for (const std::string_view keyword : uses_of(code, "struct")) {
      const std::string_view rest = code_after(code, keyword);
      const size_t open = rest.find_first_of("{;,)");
      if (open == nowhere || rest[open] != '{') continue;
      const std::string_view members = enclosed_by_bracket(rest.substr(open));
      const std::string_view after = trim(rest.substr(std::min(open + members.size() + 2, rest.size())));
      if (has_word(rest.substr(0, open), name) || leading_word(after) == name) return members;
    }
  }
  return {};
}

/// The conditions of the `#if` and `#elif` lines that are open around each kernel of `code`.
std::vector<std::string> conditions_around_kernels(std::string_view code) {
  std::vector<std::string> found;
  std::vector<std::string> open;
  const std::vector<Directive> directives = directives_of(code);
  for (size_t k = 0; k < directives.size(); ++k) {
    const auto& [name, rest] = directives[k];
    if (name.starts_with("if")) open.emplace_back(rest);
    if (name.starts_with("elif") && !open.empty()) open.back() += " " + std::string(rest);
    if (name == "endif" && !open.empty()) open.pop_back();
    const char* const end =
        k + 1 < directives.size() ? directives[k + 1].name.data() : code.data() + code.size();
    const std::string_view group(name.data(), end);
    if (has_word(group, "kernel") || has_word(group, "__kernel") || has_word(group, "__global__"))
      found.insert(found.end(), open.begin(), open.end());
  }
  return found;
}

}  // namespace

std::vector<std::string_view> words_in(std::string_view code) {
  std::vector<std::string_view> words;
  for (size_t at = 0; at < code.size(); ++at) {
    if (!is_word_character(code[at])) continue;
    at += words.emplace_back(leading_word(code.substr(at))).size();
  }
  return words;
}

std::string_view code_before(std::string_view code, std::string_view part) {
  return trim(code.substr(0, part.data() - code.data()));
}

std::string_view code_after(std::string_view code, std::string_view part) {
  return trim(code.substr(part.data() + part.size() - code.data()));
}

std::vector<std::string_view> uses_of(std::string_view code, std::string_view word) {
  std::vector<std::string_view> uses;
  for (size_t at = find_word(code, word); at != nowhere; at = find_word(code, word, at + 1))
    uses.push_back(code.substr(at, word.size()));
  return uses;
}

std::string_view trailing_word(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && is_word_character(text[start - 1])) --start;
  return text.substr(start);
}

std::string_view enclosed_by_bracket(std::string_view text) {
  const char close = text[0] == '{' ? '}' : text[0] == '[' ? ']' : ')';
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == text[0]) ++depth;
    if (text[at] == close && --depth == 0) return text.substr(1, at - 1);
  }
  return text.substr(1);
}

SourceOutline::SourceOutline(const ProgramSource& source) : source_(source.gathered()) {
  const std::string_view prelude = std::string_view(source_.text).substr(0, source_.text.find("#line 1 "));
  read_macros(prelude);
  for (const GatheredSource::Header& header : source_.headers) units_.emplace_back(header.unit.code());
  for (const GatheredSource::Piece& piece : source_.pieces) units_.emplace_back(piece.unit.code());
  for (const std::string_view code : units_) {
    for (size_t at = code.find('{'); at != nowhere; at = code.find('{', at + 1)) {
      const std::string_view name = function_opened_at(code, at);
      if (!name.empty()) functions_.emplace(name, enclosed_by_bracket(code.substr(at)));
    }
    read_macros(code);
    read_typedefs(code);
  }
}

void SourceOutline::read_macros(std::string_view code) {
  for (const auto& [kind, rest] : directives_of(code)) {
    if (kind == "define") macros_.emplace(leading_word(rest), rest.substr(leading_word(rest).size()));
  }
}

void SourceOutline::read_typedefs(std::string_view code) {
  for (const std::string_view keyword : uses_of(code, "typedef")) {
    const std::string_view rest = code_after(code, keyword);
    const std::string_view declaration = trim(rest.substr(0, rest.find(';')));
    const std::string_view name = trailing_word(declaration);
    typedefs_.emplace(name, leading_word(declaration) == "enum" ? "int" : code_before(declaration, name));
  }
}

std::string SourceOutline::code_reached_from(std::string_view function) const {
  std::string code;
  if (!functions_.contains(function)) {
    for (const std::string_view unit : units_) code.append(unit).append(";");
    return code;
  }
  std::set<std::string_view> seen{function};
  for (std::vector<std::string_view> waiting{function}; !waiting.empty();) {
    const std::string_view name = waiting.back();
    waiting.pop_back();
    for (const auto* definitions : {&functions_, &macros_}) {
      for (auto [each, end] = definitions->equal_range(name); each != end; ++each) {
        code.append(each->second).append(";");
        for (const std::string_view word : words_in(each->second)) {
          if (seen.insert(word).second) waiting.push_back(word);
        }
      }
    }
  }
  return code;
}

std::optional<std::string_view> SourceOutline::macro_text(std::string_view name) const {
  const auto first = macros_.lower_bound(name);
  if (first == macros_.end() || first->first != name || first->second.starts_with('(')) return std::nullopt;
  return trim(first->second);
}

std::optional<Type> SourceOutline::type_named(std::string_view name) const {
  constexpr size_t most_renamings = 8;
  for (size_t k = 0; k < most_renamings; ++k) {
    if (leading_word(name) == "enum") return Scalar::i32;
    const auto defined = typedefs_.find(name);
    const std::optional<std::string_view> meaning =
        defined != typedefs_.end() ? defined->second : macro_text(name);
    if (!meaning) break;
    name = *meaning;
  }
  return Type::builtin(name);
}

/// `mass`, `links[4]` or `matrix[ROWS][3]`.
std::optional<Field> SourceOutline::field_from(std::string_view declarator, const Type& type) const {
  Field field{std::string(leading_word(declarator)), type};
  if (field.name.empty()) return std::nullopt;
  for (std::string_view rest = trim(declarator.substr(field.name.size())); !rest.empty();) {
    if (!rest.starts_with('[') || !rest.ends_with(']')) return std::nullopt;
    const std::string_view inside = enclosed_by_bracket(rest);
    const std::string_view digits = macro_text(trim(inside)).value_or(trim(inside));
    size_t extent = 0;
    const char* const end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, extent).ptr != end || extent == 0) return std::nullopt;
    field.count = field.count.value_or(1) * extent;
    rest = trim(rest.substr(std::min(inside.size() + 2, rest.size())));
  }
  return field;
}

std::optional<Type> SourceOutline::declared_struct(BuiltProgram& program, const Parameter& parameter) const {
  if (parameter.size > Type::largest_struct) return std::nullopt;
  std::vector<Field> members;
  for (std::string_view declaration : split(members_of(units_, trailing_word(parameter.type_name)), ';')) {
    declaration = trim(declaration);
    if (declaration.empty()) continue;
    if (leading_word(declaration) == "const")
      declaration = code_after(declaration, leading_word(declaration));
    std::vector<std::string_view> declarators = split(declaration, ',');
    const size_t gap = trim(declarators[0].substr(0, declarators[0].find('['))).find_last_of(" \t\n");
    const std::optional<Type> type = type_named(trim(declarators[0].substr(0, gap)));
    if (!type) return std::nullopt;
    declarators[0].remove_prefix(gap + 1);
    for (const std::string_view declarator : declarators) {
      std::optional<Field> field = field_from(trim(declarator), *type);
      if (!field || field->count > parameter.size) return std::nullopt;
      members.push_back(std::move(*field));
    }
  }
  if (members.empty()) return std::nullopt;
  const Type type = Type::make_struct(parameter.type_name, std::move(members));
  return program.struct_mismatch(parameter, type) ? std::nullopt : std::optional(type);
}

std::string SourceOutline::why_kernels_are_hidden() const {
  std::vector<std::string> names;
  for (const std::string_view code : units_) {
    for (const std::string& condition : conditions_around_kernels(code)) {
      for (const std::string_view word : words_in(condition)) {
        const bool is_name = word != "defined" && (word[0] < '0' || word[0] > '9');
        if (is_name && !source_.macros.contains(word) && std::ranges::count(names, word) == 0)
          names.emplace_back(word);
      }
    }
  }
  const auto has_template_kernel = [](std::string_view code) {
    return has_word(code, "template") && has_word(code, "__global__");
  };
  if (names.empty() && std::ranges::any_of(units_, has_template_kernel)) {
    return "every kernel is a template, whose arguments cannot be guessed; a pipeline gives them, as in "
           "entry: \"name<float, 64>\"";
  }
  if (names.empty()) return {};
  return fmt::format("every kernel is behind a test of {}; choose with -D, as in -D {}", join(names, " or "),
                     names.front());
}

}  // namespace clpipe::core
