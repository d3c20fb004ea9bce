#include "tools/init_source.hpp"

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "source/c_text.hpp"
#include "source/gathered.hpp"

namespace clpipe::core {
namespace {

constexpr size_t nowhere = std::string_view::npos;

std::vector<std::string_view> code_of_units(const ProgramSource& source) {
  std::vector<std::string_view> all;
  for (const GatheredSource::Header& header : source.gathered().headers) all.emplace_back(header.unit.code());
  for (const GatheredSource::Piece& piece : source.gathered().pieces) all.emplace_back(piece.unit.code());
  return all;
}

/// What the braces that open at `open` hold.
std::string_view braced_at(std::string_view code, size_t open) {
  size_t depth = 0;
  for (size_t at = open; at < code.size(); ++at) {
    if (code[at] == '{') ++depth;
    if (code[at] == '}' && --depth == 0) return code.substr(open + 1, at - open - 1);
  }
  return {};
}

std::string_view body_of(const ProgramSource& source, const std::string& kernel) {
  for (const std::string_view code : code_of_units(source)) {
    for (size_t at = find_word(code, kernel); at != nowhere; at = find_word(code, kernel, at + 1)) {
      const size_t open = code.find_first_of("{;", at);
      const bool is_definition =
          trim(code.substr(0, at)).ends_with("void") && open != nowhere && code[open] == '{';
      if (is_definition) return braced_at(code, open);
    }
  }
  return {};
}

/// Between the braces of `struct Name {...}` or `struct {...} Name`.
std::string_view members_of(const ProgramSource& source, std::string_view type_name) {
  const std::string_view name = type_name.substr(type_name.rfind(' ') + 1);
  for (const std::string_view code : code_of_units(source)) {
    for (size_t at = find_word(code, "struct"); at != nowhere; at = find_word(code, "struct", at + 1)) {
      const size_t open = code.find_first_of("{;,)", at);
      if (open == nowhere || code[open] != '{') continue;
      const std::string_view members = braced_at(code, open);
      const std::string_view after = trim(code.substr(std::min(open + members.size() + 2, code.size())));
      if (has_word(code.substr(at, open - at), name) || leading_word(after) == name) return members;
    }
  }
  return {};
}

/// Whether `text` is `get_global_id(0)`, or a name that the body or a macro sets to that.
bool is_item_id(const ProgramSource& source, std::string_view body, std::string_view text) {
  constexpr std::string_view id = "get_global_id(0)";
  if (text == id) return true;
  if (const size_t at = find_word(body, text); at != nowhere && leading_word(text) == text) {
    const std::string_view rest = trim(body.substr(at + text.size()));
    if (rest.starts_with('=')) return trim(rest.substr(1, rest.find_first_of(",;") - 1)) == id;
  }
  for (const std::string_view code : code_of_units(source)) {
    for (const Directive& directive : directives_of(code)) {
      if (leading_word(directive.rest) == text && trim(directive.rest.substr(text.size())) == id) return true;
    }
  }
  return false;
}

/// `mass` or `links[4]`.
std::optional<Field> field_from(std::string_view declarator, const Type& type) {
  Field field{std::string(leading_word(declarator)), type};
  const std::string_view rest = trim(declarator.substr(field.name.size()));
  if (field.name.empty()) return std::nullopt;
  if (rest.empty()) return field;
  const char* const last = &rest.back();
  const bool is_array = rest.starts_with('[') && rest.ends_with(']') &&
                        std::from_chars(&rest[1], last, field.count.emplace()).ptr == last && field.count > 0;
  return is_array ? std::optional(field) : std::nullopt;
}

}  // namespace

size_t dimensions_used(const ProgramSource& source, const std::string& kernel) {
  std::string body(body_of(source, kernel));
  std::erase(body, ' ');
  if (body.find("_id(2)") != nowhere) return 3;
  return body.find("_id(1)") != nowhere ? 2 : 1;
}

bool kernel_mentions(const ProgramSource& source, const std::string& kernel, std::string_view word) {
  return has_word(body_of(source, kernel), word);
}

BufferReach buffer_reach(const ProgramSource& source, const std::string& kernel,
                         const std::string& parameter) {
  const std::string_view body = body_of(source, kernel);
  BufferReach reach = BufferReach::own_element;
  for (size_t at = find_word(body, parameter); at != nowhere; at = find_word(body, parameter, at + 1)) {
    const std::string_view rest = trim(body.substr(at + parameter.size()));
    const std::string_view subscript = rest.starts_with('[') ? trim(rest.substr(1, rest.find(']') - 1)) : "";
    if (subscript.find('*') != nowhere) return BufferReach::rows;
    if (subscript.empty() || !is_item_id(source, body, subscript)) reach = BufferReach::unknown;
  }
  return reach;
}

std::optional<Type> declared_struct(BuiltProgram& program, const Parameter& parameter) {
  std::vector<Field> members;
  for (const std::string_view declaration : split(members_of(program.source(), parameter.type_name), ';')) {
    if (trim(declaration).empty()) continue;
    std::vector<std::string_view> declarators = split(trim(declaration), ',');
    const size_t gap = trim(declarators[0]).find_last_of(" \t\n");
    const std::optional<Type> type = Type::builtin(trim(declarators[0].substr(0, gap)));
    if (!type) return std::nullopt;
    declarators[0].remove_prefix(gap + 1);
    for (const std::string_view declarator : declarators) {
      std::optional<Field> field = field_from(trim(declarator), *type);
      if (!field) return std::nullopt;
      members.push_back(std::move(*field));
    }
  }
  if (members.empty()) return std::nullopt;
  const Type type = Type::make_struct(parameter.type_name, std::move(members));
  return program.struct_mismatch(parameter, type) ? std::nullopt : std::optional(type);
}

}  // namespace clpipe::core
