#include "bind/kernel_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>
#include <variant>

#include "base/text.hpp"
#include "bind/launch_rules.hpp"
#include "bind/possible_launches.hpp"
#include "bind/substitution_text.hpp"
#include "program/language.hpp"
#include "source/c_text.hpp"
#include "source/conditionals.hpp"
#include "source/gathered.hpp"

namespace clpipe::core {
namespace {

ProgramSpec spec_of(const KernelDecl& decl, Declarations& scope) {
  ProgramSpec spec = sources_of(decl, scope);
  for (const Substituted& substituted : scope.substitutions()) {
    if (auto macro = substitution_of(substituted)) spec.substitutions.push_back(std::move(*macro));
  }
  return spec;
}

/// Whether `name`, a view of `code`, is what a typedef declares.
bool is_typedef_name(std::string_view code, std::string_view name) {
  const size_t at = name.data() - code.data();
  const std::string_view after = trim(code.substr(at + name.size()));
  if (!after.starts_with(';') && !after.starts_with(',') && !after.starts_with('[') &&
      !after.starts_with("__attribute__"))
    return false;
  // The statement starts at the last semicolon outside its own braces.
  size_t start = at;
  for (int depth = 0; start > 0 && depth >= 0 && (depth > 0 || code[start - 1] != ';'); --start)
    depth += code[start - 1] == '}' ? 1 : code[start - 1] == '{' ? -1 : 0;
  return has_word(code.substr(start, at - start), "typedef");
}

/// The compiler sees `typedef double float` where a pipeline's `Real: float` meets the source's own typedef.
void explain_typedef_collision(Error& error, const ProgramSpec& spec) {
  const Location where = error.diagnostic().where;
  if (!where.file) return;
  const std::string_view code = where.file->text();
  const std::string_view name = leading_word(trim(code.substr(where.offset)));
  const auto macro = std::ranges::find(spec.substitutions, name, &ProgramSpec::Substitution::name);
  if (macro == spec.substitutions.end() || !macro->text || *macro->text == name ||
      !is_typedef_name(code, name))
    return;
  Diagnostic collision{
      .where = {where.file, static_cast<uint32_t>(name.data() - code.data()),
                static_cast<uint32_t>(name.size())},
      .message = fmt::format("the source has its own typedef of '{}', which the pipeline sets to {}", name,
                             *macro->text)};
  if (macro->where.file) collision.notes.push_back("it is set at " + macro->where.brief());
  collision.notes.push_back(
      fmt::format("to let the pipeline choose, put the typedef between #ifndef {} and #endif", name));
  collision.notes.emplace_back("to keep the typedef, give the pipeline's type another name");
  error = Error(Fault::input, std::move(collision));
}

/// In CUDA C++ a pipeline's type is an alias, which a typedef in a namespace or a function would hide.
void warn_of_hidden_types(const GatheredSource& source, const ProgramSpec& spec, Declarations& scope) {
  const auto search = [&](const SourceUnit& unit, const std::string& name) {
    const std::string_view code = unit.code();
    const auto tests_name = [&](const Directive& each) {
      return each.name.starts_with("if") && has_word(each.rest, name);
    };
    if (std::ranges::any_of(directives_of(code), tests_name)) return;
    for (size_t at = 0; at < code.size();) {
      const std::string_view word = leading_word(code.substr(at));
      if (word == name && (trim(code.substr(0, at)).ends_with("using") || is_typedef_name(code, word))) {
        return scope.warn(
            unit.place(word),
            fmt::format("the source has its own '{}', which hides the pipeline's type", name),
            {fmt::format("to let the pipeline choose, put this between #ifndef {} and #endif", name)});
      }
      at += std::max<size_t>(word.size(), 1);
    }
  };
  for (const ProgramSpec::Substitution& macro : spec.substitutions) {
    if (source.language != SourceLanguage::cuda || macro.sort != ProgramSpec::Substitution::Sort::type)
      continue;
    for (const GatheredSource::Piece& piece : source.pieces) search(piece.unit, macro.name);
    for (const GatheredSource::Header& header : source.headers) search(header.unit, macro.name);
  }
}

std::string entry_of(const KernelDecl& decl, Declarations& scope) {
  return decl.entry ? TextFormula(*decl.entry, scope).evaluate(scope) : decl.name.text;
}

/// A compiler cannot know that the word which it stumbles on is one of the pipeline's names.
void explain_name_at_fault(Error& error, const ProgramSpec& spec, const Declarations& scope) {
  const Location where = error.diagnostic().where;
  const std::string_view message = error.what();
  if (!where.file || !(message.starts_with("expected") || message.starts_with("use of undeclared"))) return;
  const std::string_view word = leading_word(std::string_view(where.file->text()).substr(where.offset));
  const auto macro = std::ranges::find(spec.substitutions, word, &ProgramSpec::Substitution::name);
  if (macro != spec.substitutions.end()) {
    error.add_note(fmt::format(
        "the pipeline replaces '{}' with '{}'; a value for a parameter of that name belongs under 'params'",
        word, macro->text.value_or("")));
  } else if (scope.role_of(word) == "param") {
    error.add_note(
        fmt::format("'{}' is a param, which only the host sees; declare it under 'constants'", word));
  }
}

/// Warns where the preprocessor tests a param, which it takes as 0 or as undefined. That is right for a param
/// of 0 or `false`.
void warn_of_tested_params(const GatheredSource& source, Declarations& scope) {
  for (const auto& [name, where, asks_if_defined] : source.undefined_tests) {
    if (scope.role_of(name) != "param") continue;
    // `#ifdef n` may choose between a macro and a kernel's parameter `n`.
    if (asks_if_defined && declares_name(source, name)) continue;
    std::optional<Symbol> value;
    if (!scope.diagnostics().attempt([&] { value = scope.find(name, {}); })) continue;
    if (const auto* number = std::get_if<Number>(&*value); number != nullptr && !number->is_true()) continue;
    scope.warn(
        where,
        fmt::format("this tests '{}', which is undefined here: it is a param, and kernels do not see those",
                    name),
        {fmt::format("declare '{}' under 'constants' instead of 'params'", name)});
  }
}

}  // namespace

ProgramSpec sources_of(const KernelDecl& decl, Declarations& scope) {
  ProgramSpec spec{.language = decl.language};
  const auto path_of = [&](const PathSpec& path) { return PathFormula(path, scope).evaluate(scope); };
  for (const PathSpec& file : decl.files)
    spec.pieces.push_back({.path = path_of(file), .where = file.text.where});
  if (decl.source) spec.pieces.push_back({decl.source->where.path(), decl.source, decl.source->where});
  for (const PathSpec& folder : decl.include_dirs) spec.include_dirs.push_back(path_of(folder));
  if (decl.options) {
    spec.options = TextFormula(*decl.options, scope, TextFormula::Use::code).evaluate(scope);
    spec.options_where = decl.options->where;
  }
  return spec;
}

const Signature& find_entry_point(const BuiltProgram& program, const std::string& name,
                                  const Location& where) {
  const std::optional<std::string> objection = program.objection_to(name);
  std::vector<std::string> names;
  for (const Signature& signature : program.signatures()) {
    if (signature.name == name && !objection) {
      require_supported(signature, where);
      return signature;
    }
    names.push_back(signature.name);
  }
  if (objection && objection->find("undeclared") == std::string::npos) {
    fail_input(where, fmt::format("'{}' names no one kernel: {}", name, *objection),
               {"the 'entry' of a template gives all its arguments, as in scale<float, 4>"});
  }
  const bool is_cuda = program.source().gathered().language == SourceLanguage::cuda;
  fail_input(where, fmt::format("the source has no kernel '{}'{}", name, suggestion(name, names)),
             {!names.empty() ? fmt::format("it has {}; 'entry' names the one to run", join(names, ", "))
              : is_cuda      ? "it has no __global__ function that is not a template"
                             : "it has no __kernel function at all"});
}

KernelTable::KernelTable(Declarations& declarations, ProgramCache* programs, BoundCase& bound)
    : declarations_(declarations), programs_(programs), bound_(bound) {
  for (const KernelDecl& decl : declarations.chosen().pipeline->kernels)
    rows_[decl.name.text].entry.decl = &decl;
}

const KernelEntry& KernelTable::find(const Name& name, bool build) {
  const auto found = rows_.find(name.text);
  if (found == rows_.end()) {
    if (declarations_.chosen().pipeline->lost_declarations) throw Unresolved();
    std::vector<std::string> names;
    if (!declarations_.may_suggest()) fail_input(name.where, fmt::format("unknown kernel '{}'", name.text));
    for (const auto& [declared, row] : rows_) names.emplace_back(declared);
    fail_input(name.where, fmt::format("unknown kernel '{}'{}", name.text, suggestion(name.text, names)),
               {names.empty() ? "declare it under 'kernels'" : "'kernels' declares " + join(names, ", ")});
  }
  Row& row = found->second;
  if (row.entry.decl->broken) throw Unresolved();
  open_scope(row);
  if (build && !std::exchange(row.tried, true)) {
    declarations_.diagnostics().attempt([&] { this->build(row); });
    row.entry.allows_partial_groups =
        row.source && allows_partial_groups(*row.source, declarations_.device());
  }
  return row.entry;
}

void KernelTable::open_scope(Row& row) {
  if (row.entry.scope != nullptr) return;
  const Substitutions& own = row.entry.decl->substitutions;
  if (!own.constants.empty() || !own.defines.empty() || !own.types.empty())
    row.own_scope = std::make_unique<Declarations>(declarations_, *row.entry.decl);
  row.entry.scope = row.own_scope ? row.own_scope.get() : &declarations_;
}

/// The kernels of one source share a program, and so its variables. It must therefore hold them all.
std::vector<std::string> KernelTable::name_expressions_for(const ProgramSpec& spec, const Row& row) {
  const std::string key = program_key(spec);
  std::set<std::string> names = {entry_of(*row.entry.decl, *row.entry.scope)};
  std::map<const KernelDecl*, bool> shares_program;
  for_each_possible_launch(declarations_, [&](const KernelDecl& decl, const RunSpec& run) {
    const auto [shares, is_new] = shares_program.try_emplace(&decl, false);
    // Another kernel's mistakes are reported when it is built.
    if (is_new) {
      Diagnostics().attempt([&, &shares = shares->second] {
        Row& other = rows_.at(decl.name.text);
        open_scope(other);
        shares = program_key(spec_of(decl, *other.entry.scope)) == key;
        if (shares) names.insert(entry_of(decl, *other.entry.scope));
      });
    }
    if (!shares->second) return;
    for (const LaunchSpec* launch : {&decl.launch, &run.launch}) {
      for (const ArgumentSpec& symbol : launch->symbols) names.insert("&" + symbol.name->text);
    }
  });
  return {names.begin(), names.end()};
}

void KernelTable::build(Row& row) {
  const KernelDecl& decl = *row.entry.decl;
  Declarations& scope = *row.entry.scope;
  if (row.own_scope) scope.resolve_all();
  const std::string entry = entry_of(decl, scope);
  const Location& entry_where = decl.entry ? decl.entry->where : decl.name.where;
  ProgramSpec spec = spec_of(decl, scope);
  row.entry.language = source_language_of(spec);
  if (row.entry.language == SourceLanguage::cuda) spec.name_expressions = name_expressions_for(spec, row);
  try {
    if (programs_ == nullptr) {
      for (const Diagnostic& warning : row.source.emplace(language_of(spec).gather(spec)).gathered().warnings)
        declarations_.diagnostics().add(warning);
      // With no compiler, nothing shows whether an unfound header is reached, and it may define anything.
      if (!row.source->gathered().has_unfound_include) warn_of_tested_params(row.source->gathered(), scope);
      return;
    }
    row.entry.program = program_for(spec, decl.name.text);
  } catch (Error& error) {
    bound_.unbuilt.push_back(spec);
    explain_typedef_collision(error, spec);
    explain_name_at_fault(error, spec, scope);
    error.place_at(decl.name.where);
    throw;
  }
  row.source = row.entry.program->source();
  for (const Substituted& each : scope.substitutions()) {
    const auto* constant = std::get_if<Substituted::Constant>(&each.value);
    if (constant == nullptr || !constant->is_unsigned_in_c || !row.source->mentions(each.name->text))
      continue;
    bound_.hints.insert(
        fmt::format("the constant {0} is a long, where C makes {1:#x} unsigned; for that, write uint({1:#x})",
                    each.name->text, constant->value.bits));
  }
  warn_of_tested_params(row.source->gathered(), scope);
  warn_of_hidden_types(row.source->gathered(), spec, scope);
  row.entry.signature = &find_entry_point(*row.entry.program, entry, entry_where);
}

std::shared_ptr<BuiltProgram> KernelTable::program_for(const ProgramSpec& spec, const std::string& kernel) {
  // The cache never gives out a program with variables twice, but this case's kernels must share one.
  std::string key = rows_.size() > 1 ? program_key(spec) : "";
  auto known = programs_by_key_.find(key);
  if (known == programs_by_key_.end()) {
    ProgramCache::Found found = programs_->get(spec, declarations_.diagnostics());
    bound_.builds += found.compiled ? 1 : 0;
    known = programs_by_key_.emplace(std::move(key), bound_.programs.size()).first;
    bound_.programs.push_back({std::move(found.program)});
  }
  bound_.programs[known->second].kernels.push_back(kernel);
  return bound_.programs[known->second].built;
}

bool KernelTable::may_mention(std::string_view word) const {
  return std::ranges::any_of(rows_, [&](const auto& named) {
    const Row& row = named.second;
    const bool is_overridden = row.own_scope && row.own_scope->overrides(word);
    return row.entry.scope != nullptr && !is_overridden && (!row.source || row.source->mentions(word));
  });
}

}  // namespace clpipe::core
