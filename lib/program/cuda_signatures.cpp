#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/text.hpp"
#include "program/cuda_record.hpp"
#include "ptx/debug_types.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

/// `demo::reverse<float, 64>`, from the name of that kernel in a module.
std::string source_name_of(const std::string& linkage_name) {
  if (!linkage_name.starts_with("_Z")) return linkage_name;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(linkage_name.c_str(), nullptr, nullptr, nullptr), &std::free);
  const std::string whole =
      replace_all(demangled ? demangled.get() : linkage_name, "(anonymous namespace)::", "");
  size_t end = 0;
  for (int depth = 0; end < whole.size() && (depth > 0 || whole[end] != '('); ++end)
    depth += (whole[end] == '<' ? 1 : 0) - (whole[end] == '>' ? 1 : 0);
  const size_t start = whole.starts_with("void ") ? std::strlen("void ") : 0;
  return whole.substr(start, end - start);
}

/// The parameters of the list that opens at `open`, as the source spells them.
std::vector<std::string_view> declarators_at(std::string_view code, size_t open) {
  std::vector<std::string_view> declarators;
  int depth = 0;
  for (size_t start = open + 1, at = start; at < code.size() && depth >= 0; ++at) {
    if (code[at] == '(' || code[at] == '<') ++depth;
    if (code[at] == ')' || code[at] == '>') --depth;
    if (depth > 0 || (depth == 0 && code[at] != ',')) continue;
    declarators.push_back(trim(code.substr(start, at - start)));
    start = at + 1;
  }
  return declarators;
}

bool holds_in_order(const std::vector<std::string_view>& declarators, const std::vector<Parameter>& named) {
  size_t found = 0;
  for (const std::string_view declarator : declarators)
    found += found < named.size() && has_word(declarator, named[found].name) ? 1 : 0;
  return found == named.size();
}

/// The debug information has neither `__restrict__` nor the parameters that have no names, so the source's
/// own list is looked up. It is empty if a macro hides it.
std::vector<std::string_view> find_declarators(const GatheredSource& source, std::string_view function,
                                               const std::vector<Parameter>& named, size_t count) {
  std::vector<std::string_view> codes;
  for (const GatheredSource::Piece& piece : source.pieces) codes.emplace_back(piece.unit.code());
  for (const GatheredSource::Header& header : source.headers) codes.emplace_back(header.unit.code());
  for (const std::string_view code : codes) {
    for (size_t at = find_word(code, function); at != std::string_view::npos;
         at = find_word(code, function, at + 1)) {
      const size_t open = code.find_first_not_of(" \t\r\n", at + function.size());
      if (open == std::string_view::npos || code[open] != '(') continue;
      std::vector<std::string_view> declarators = declarators_at(code, open);
      if (declarators.size() == count && holds_in_order(declarators, named)) return declarators;
    }
  }
  return {};
}

/// The kernel cannot use a parameter that has no name, so any value of its size will do.
Parameter unnamed_parameter(size_t index, std::string_view declarator, size_t bytes) {
  const std::string name = fmt::format("arg{}", index);
  if (declarator.find('*') != std::string_view::npos)
    return {
        .name = name, .form = Parameter::Form::global_pointer, .type_name = "void", .access = Access::read};
  const std::optional<Type> spelled = Type::builtin(declarator);
  return {.name = name,
          .type_name = std::string(declarator),
          .type = spelled && spelled->size() == bytes ? spelled
                                                      : Type::builtin(fmt::format("int{}_t", 8 * bytes)),
          .size = bytes};
}

Signature describe_kernel(const GatheredSource& source, const DebugTypes& types, const PtxItem& entry,
                          std::string_view debug_name) {
  Signature signature{.language = SourceLanguage::cuda};
  const std::vector<std::string_view> declared = entry.parameter_list();
  const DebugEntry* function = types.find(DebugEntry::Tag::function, debug_name);
  const std::vector<Parameter> named =
      function != nullptr ? types.parameters_of(*function) : std::vector<Parameter>();
  const std::vector<std::string_view> declarators = find_declarators(
      source, function != nullptr ? leading_word(function->name) : "", named, declared.size());
  if (declarators.empty() && named.size() != declared.size()) {
    signature.unsupported = "clpipe cannot tell its parameters apart; give each of them a name";
    return signature;
  }
  for (size_t index = 0, next = 0; index < declared.size(); ++index) {
    const size_t bytes = declared_bytes(declared[index]);
    const std::string_view declarator = declarators.empty() ? "" : declarators[index];
    const bool is_named =
        next < named.size() && (named.size() == declared.size() || has_word(declarator, named[next].name));
    Parameter& parameter = signature.parameters.emplace_back(
        is_named ? named[next++] : unnamed_parameter(index, declarator, bytes));
    const bool is_value = parameter.form == Parameter::Form::value;
    parameter.is_restrict =
        !is_value && (has_word(declarator, "__restrict__") || has_word(declarator, "__restrict"));
    if (is_value && !parameter.type) parameter.size = bytes;
    if ((is_value ? parameter.size : sizeof(uint64_t)) != bytes)
      signature.unsupported =
          fmt::format("the compiler gives two sizes for its parameter '{}'", parameter.name);
    if (parameter.type_name == "cudaTextureObject_t" || parameter.type_name == "cudaSurfaceObject_t")
      signature.unsupported = "it takes a texture or a surface, which a pipeline cannot make";
  }
  return signature;
}

/// The compiler's own strings and tables never change, and neither do the user's constants.
bool is_mutable(const PtxItem& variable, const DebugTypes& types) {
  if (variable.kind != PtxItem::Kind::variable ||
      has_word(variable.text.substr(0, variable.name.data() - variable.text.data()), "shared"))
    return false;
  if (variable.name.starts_with('$') || variable.name.starts_with("__cudart_") ||
      variable.name.starts_with("__unnamed"))
    return false;
  const DebugEntry* described = types.find(DebugEntry::Tag::variable, variable.name);
  return described == nullptr || !types.is_const(*described);
}

}  // namespace

void describe_cuda_module(const GatheredSource& source, const NvrtcOutput& optimised,
                          const NvrtcOutput& debug, CudaRecord& record) {
  const std::string code = without_comments(optimised.ptx);
  const std::string debug_code = without_comments(debug.ptx);
  const DebugTypes types(parse_ptx(debug_code));
  for (const PtxItem& item : parse_ptx(code)) {
    record.keeps_state = record.keeps_state || is_mutable(item, types);
    if (item.kind != PtxItem::Kind::entry || !item.body) continue;
    // A kernel goes by each expression that names it, or else by the name that its source gives it.
    CudaRecord::NamePairs names;
    for (const auto& [expression, lowered] : optimised.lowered_names) {
      if (lowered == item.name) names.emplace_back(expression, debug.lowered_names.at(expression));
    }
    if (names.empty()) names.emplace_back(source_name_of(std::string(item.name)), item.name);
    for (const auto& [name, debug_name] : names) {
      record.signatures.push_back(describe_kernel(source, types, item, debug_name));
      record.signatures.back().name = name;
      record.module_names.emplace_back(name, item.name);
    }
  }
  for (const auto& [expression, lowered] : optimised.lowered_names) {
    const DebugEntry* variable = types.find(DebugEntry::Tag::variable, debug.lowered_names.at(expression));
    // The compiler may have built the value of a constant into the code.
    if (!expression.starts_with('&') || variable == nullptr || types.is_const(*variable)) continue;
    record.variables.push_back(types.pointer_to(*variable));
    record.variables.back().name = expression.substr(1);
    record.module_names.emplace_back(expression.substr(1), lowered);
  }
}

}  // namespace clpipe::core
