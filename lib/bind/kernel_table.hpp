#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bind/bound_case.hpp"
#include "expand/declarations.hpp"

namespace clpipe::core {

/// A declared kernel, in one case.
struct KernelEntry {
  const KernelDecl* decl = nullptr;
  /// The kernel's own substitutions, then the case's declarations.
  Declarations* scope = nullptr;
  /// Null until it is built, and where there is no device or it does not build.
  std::shared_ptr<BuiltProgram> program;
  const Signature* signature = nullptr;
  bool allows_partial_groups = false;
  /// Known once the kernel's files have been named, even where there is no device.
  std::optional<SourceLanguage> language;
};

/// The kernels of one case. Each is built when a step first needs it; those of one source and substitutions
/// share a program.
class KernelTable {
 public:
  /// With no cache of programs, sources are read but not built.
  KernelTable(Declarations& declarations, ProgramCache* programs, BoundCase& bound);

  /// An unknown name is an error. A mistake in building is reported, and leaves the signature null.
  const KernelEntry& find(const Name& name, bool build);
  /// Whether the word stands in the source of a kernel that does not override it; also true if some source
  /// that a step names was not read.
  bool may_mention(std::string_view word) const;

 private:
  struct Row {
    KernelEntry entry;
    std::unique_ptr<Declarations> own_scope;
    bool tried = false;
    std::optional<ProgramSource> source;
  };

  void open_scope(Row& row);
  void build(Row& row);
  std::vector<std::string> name_expressions_for(const ProgramSpec& spec, const Row& row);
  std::shared_ptr<BuiltProgram> program_for(const ProgramSpec& spec, const std::string& kernel);

  Declarations& declarations_;
  ProgramCache* programs_;
  BoundCase& bound_;
  std::map<std::string_view, Row, std::less<>> rows_;
  /// Indices into BoundCase::programs.
  std::map<std::string, size_t> programs_by_key_;
};

/// A kernel's files, include folders and options, without its substitutions.
ProgramSpec sources_of(const KernelDecl& decl, Declarations& scope);

/// The kernel of that name. If there is none, the error lists those that there are.
const Signature& find_entry_point(const BuiltProgram& program, const std::string& name,
                                  const Location& where);

}  // namespace clpipe::core
