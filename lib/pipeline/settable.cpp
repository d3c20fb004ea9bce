#include "pipeline/settable.hpp"

#include "base/text.hpp"
#include "pipeline/functions.hpp"

namespace clpipe::core {

std::map<std::string, Settable, std::less<>> settables_of(const Pipeline& pipeline) {
  std::map<std::string, Settable, std::less<>> names = {{"seed", Settable::number}};
  for (const ValueDecl& param : pipeline.params) {
    names.emplace(param.name.text,
                  std::holds_alternative<PathSpec>(param.value) ? Settable::text_param : Settable::number);
  }
  const Substitutions& substitutions = pipeline.substitutions;
  for (const ValueDecl& constant : substitutions.constants)
    names.emplace(constant.name.text, Settable::number);
  for (const DefineDecl& define : substitutions.defines) names.emplace(define.name.text, Settable::define);
  for (const TypeDecl& type : substitutions.types) names.emplace(type.name.text, Settable::type);
  return names;
}

bool spells_range(const SourceText& source) {
  const std::string_view text = trim(source.text);
  return text.starts_with("range") && trim(text.substr(5)).starts_with('(') && text.ends_with(')');
}

std::variant<Expression, PathSpec, Template, Name> parse_setting(Settable kind, const SourceText& source,
                                                                 const std::filesystem::path& folder,
                                                                 const Functions& functions) {
  Inliner inline_calls(functions);
  switch (kind) {
    case Settable::number: return inline_calls(parse_expression(source));
    case Settable::text_param: return PathSpec{inline_calls(parse_template(source)), folder};
    case Settable::define: return inline_calls(parse_template(source));
    case Settable::type: break;
  }
  return Name{std::string(trim(source.text)), source.where};
}

}  // namespace clpipe::core
