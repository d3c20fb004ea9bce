#include "bind/struct_argument.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

#include <algorithm>
#include <map>

namespace clpipe::core {
namespace {

/// The declared structs that the argument may be, the likeliest first.
std::vector<Type> candidate_structs(const DataSpec& spec, Declarations& declarations,
                                    const Parameter* parameter) {
  if (parameter != nullptr) {
    const std::string& name = parameter->type_name;
    const std::optional<Type> named = declarations.find_type(name.substr(name.rfind(' ') + 1), spec.where);
    if (named && named->is_struct()) return {*named};
  }
  const std::vector<Name>& given = std::get<DataSpec::Fields>(spec.form).names;
  // Those that differ in the fewest names.
  std::map<size_t, std::vector<Type>> by_difference;
  for (const Type& type : declarations.struct_types()) {
    const size_t shared =
        std::ranges::count_if(given, [&](const Name& name) { return type.find_field(name.text) != nullptr; });
    if (shared > 0) by_difference[given.size() + type.fields().size() - 2 * shared].push_back(type);
  }
  if (!by_difference.empty()) return by_difference.begin()->second;
  if (declarations.chosen().pipeline->lost_declarations) throw Unresolved();
  fail_input(spec.where, "the pipeline declares no struct with these fields",
             {fmt::format("declare it under 'types', as in {}: {{struct: {{{}: int}}}}",
                          parameter != nullptr ? parameter->type_name : "Name", given[0].text)});
}

Argument::Struct struct_of_type(const Type& type, const DataSpec& spec, const ArgumentRequest& request,
                                const std::string& name) {
  Data fields(spec, request.scope, {.name = name, .type = type, .shape = {1}}, request.kernel.scope->seed());
  fields.check_length(Region::flat(0, 1));
  for (size_t slot = 0; slot < type.slots().size(); ++slot) {
    if (std::ranges::binary_search(fields.slots(), slot)) continue;
    fail_input(spec.where, fmt::format("an argument needs every field of {}, and '{}' has no value",
                                       type.name(), type.slots()[slot].path.substr(1)));
  }
  return {type, std::move(fields)};
}

}  // namespace

Argument::Struct bind_struct(const DataSpec& spec, const ArgumentRequest& request,
                             const Parameter* parameter) {
  const std::vector<Type> candidates = candidate_structs(spec, *request.kernel.scope, parameter);
  if (parameter == nullptr) {
    // Only the signature tells which of several is meant.
    if (candidates.size() > 1) throw Unresolved();
    return struct_of_type(candidates[0], spec, request, candidates[0].name());
  }
  BuiltProgram& program = *request.kernel.program;
  for (const Type& type : candidates) {
    if (!program.struct_mismatch(*parameter, type))
      return struct_of_type(type, spec, request, parameter->name);
  }
  fail_input(spec.where,
             fmt::format("parameter '{}' does not match struct {}: {}", parameter->name, candidates[0].name(),
                         *program.struct_mismatch(*parameter, candidates[0])));
}

std::vector<std::byte> evaluate_struct(const Argument::Struct& value, Context& context) {
  std::vector<std::byte> bytes(value.type.size());
  value.fields.open({context, Region::flat(0, 1)})->read({0, 1}, bytes.data());
  return bytes;
}

}  // namespace clpipe::core
