#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/source.hpp"
#include "data/terms.hpp"
#include "expr/expression.hpp"
#include "formats/data_file.hpp"

namespace clpipe::core {

// A pipeline as written, with its includes merged. Its keys, nesting and syntax are right; no name has been
// looked up. Where a part had a mistake, the loader leaves it out, or for a declaration marks it `broken`
// so that its uses cause no further message.

struct Name {
  std::string text;
  Location where;
};

struct PathSpec {
  Template text;
  /// Of the file that spells it.
  std::filesystem::path folder;
};

/// A param or a constant. Only a param may be text.
struct ValueDecl {
  Name name;
  std::variant<Expression, PathSpec> value;
  bool broken = false;
};

struct DefineDecl {
  Name name;
  Template text;
  bool broken = false;
  /// `(x, y)` for a function-like macro; otherwise empty.
  std::string parameters;
};

/// A named formula. The loader puts it in place of each call, so no later stage looks at it.
struct FunctionDecl {
  Name name;
  std::vector<std::string> parameters;
  Expression body;
  bool broken = false;
};
using Functions = std::map<std::string, FunctionDecl, std::less<>>;

struct TypeDecl {
  struct Vector {
    Name element;
    Expression width;
  };
  struct Member {
    Name name;
    Name type;
    std::optional<Expression> count;
  };

  Name name;
  std::variant<Name, Vector, std::vector<Member>> type;
  bool broken = false;
  // For a struct.
  bool is_packed = false;
  std::optional<Expression> alignment;
};

struct Substitutions {
  std::vector<ValueDecl> constants;
  std::vector<DefineDecl> defines;
  std::vector<TypeDecl> types;
};

/// What `init`, `with` and `equals` take.
struct DataSpec {
  struct List {
    /// All the values, in order.
    std::vector<Expression> values;
    /// The length at each depth of nesting; only the outermost, if the rows differ.
    std::vector<size_t> extents;
    bool ragged = false;
  };
  struct Repeat {
    std::vector<Expression> values;
  };
  struct Bytes {
    Template text;
    bool is_hex = false;
  };
  struct Fields {
    std::vector<Name> names;
    std::vector<DataSpec> data;
  };
  struct File {
    PathSpec path;
    std::optional<FileFormat> format;
    std::optional<Expression> offset;
    std::optional<Expression> count;
    std::optional<Expression> skip;
    /// False if `--update` must leave the file alone.
    bool update = true;
    std::optional<Template> array;
  };
  struct Python {
    struct Argument {
      /// Empty if `args` is a list.
      std::string keyword;
      std::variant<Expression, Template, std::vector<Expression>> value;
    };

    /// `module:function`.
    Template function;
    std::vector<Argument> args;
    /// Where modules are looked for first: beside the pipeline, then beside an included file that spells
    /// this.
    std::vector<std::filesystem::path> folders;
    /// How many earlier places of the pipeline spell the function in the same way.
    size_t occurrence = 0;
  };

  std::variant<Expression, List, Repeat, Bytes, Fields, File, Python> form;
  Location where;
};

struct MemoryDecl {
  Name name;
  std::optional<Name> type;
  /// Up to four extents; empty if the data gives the shape.
  std::vector<Expression> shape;
  std::optional<DataSpec> init;
  std::optional<ImageValues> image;
  /// The first axis of the image counts its layers.
  bool layers = false;
  /// For a family: how many members it has, and the name of a member's index.
  std::optional<Expression> family;
  std::optional<Name> index;
  bool broken = false;
};

struct ArgumentSpec {
  struct Null {};
  struct Local {
    Expression count;
    bool in_bytes = false;
  };
  struct Reinterpret {
    Expression region;
  };

  /// The parameter, if `args` is a map.
  std::optional<Name> name;
  /// A DataSpec holds the `fields` of a struct.
  std::variant<Expression, std::vector<Expression>, Null, Local, Reinterpret, SamplerMode, DataSpec> value;
  Location where;
};

/// What a kernel and a `run` step may both give. Sizes have 1 to 3 values, or none if left out.
struct LaunchSpec {
  std::vector<Expression> global;
  std::vector<Expression> groups;
  std::vector<Expression> local;
  std::vector<Expression> offset;
  /// The work of one launch, from which `bench` gives rates.
  std::optional<Expression> flops;
  std::optional<Expression> bytes;
  std::vector<ArgumentSpec> args;
  /// `args` is a list, perhaps an empty one.
  bool args_in_order = false;
  Location args_where;
  /// These two are for CUDA C++. Each of `symbols` has a name.
  std::optional<Expression> shared_bytes;
  std::vector<ArgumentSpec> symbols;
};

struct KernelDecl {
  struct AccessSpec {
    Name parameter;
    Access access = Access::read_write;
  };

  Name name;
  /// Either `files` or `source`.
  std::vector<PathSpec> files;
  std::optional<SourceText> source;
  /// Of the file that declares the kernel.
  std::filesystem::path folder;
  std::optional<SourceLanguage> language;
  std::optional<Template> entry;
  std::optional<Template> options;
  std::vector<PathSpec> include_dirs;
  Substitutions substitutions;
  LaunchSpec launch;
  std::vector<AccessSpec> access;
  /// Its arguments may overlap, even where OpenCL leaves the result undefined.
  bool allows_overlap = false;
  /// The names with which its sizes and arguments pick members of families.
  std::set<std::string> member_indices;
  bool broken = false;
};

struct CheckSpec {
  struct Equals {
    Expression buffer;
    DataSpec expected;
    std::optional<Expression> abs;
    std::optional<Expression> rel;
    std::optional<Expression> ulp;
    std::optional<Expression> norm;
    bool nan_equal = false;
  };
  /// What kernels have printed.
  struct Output {
    Template text;
  };

  /// An Expression is an `assert`.
  std::variant<Equals, Expression, Output> test;
  bool in_any_order = false;
  std::optional<Template> name;
  std::optional<Expression> when;
  Location where;
};

struct StepSpec;

struct Assignment {
  Name name;
  Expression value;
};

struct RunSpec {
  Name kernel;
  LaunchSpec launch;
};
struct SwapSpec {
  std::vector<Expression> names;
};
struct CopySpec {
  Expression from;
  Expression to;
  /// One of the two is under `reinterpret`.
  bool as_bytes = false;
};
struct FillSpec {
  Expression region;
  DataSpec data;
};
struct SetSpec {
  std::vector<Assignment> assignments;
};
struct RecordSpec {
  std::vector<Assignment> values;
};
struct VerifySpec {
  std::vector<CheckSpec> checks;
};
struct SaveSpec {
  Expression region;
  PathSpec path;
  std::optional<FileFormat> format;
  /// For an archive, in place of `region`.
  std::vector<Assignment> arrays;
};
struct AppendSpec {
  std::vector<Assignment> columns;
  PathSpec path;
};
struct PrintSpec {
  Template text;
};
struct GroupSpec {
  std::vector<StepSpec> steps;
};
struct StreamsSpec {
  struct Stream {
    Name name;
    std::vector<StepSpec> steps;
  };
  std::vector<Stream> streams;
};
struct LoopSpec {
  /// A count or a `range(...)`; or a list of values.
  std::variant<Expression, std::vector<Expression>> values;
  std::optional<Name> variable;
  std::optional<Expression> until;
  std::optional<Expression> while_true;
  /// Its variable picks a member of a family, or gives values to an inner loop whose variable does.
  bool picks_members = false;
  /// A loop with `streams` has one step here.
  std::vector<StepSpec> steps;
};

struct StepSpec {
  std::variant<RunSpec, SwapSpec, CopySpec, FillSpec, SetSpec, RecordSpec, VerifySpec, SaveSpec, PrintSpec,
               GroupSpec, StreamsSpec, LoopSpec, AppendSpec>
      action;
  std::optional<Expression> when;
  std::string name;
  bool timed = true;
  /// The step's first key.
  Location where;
};

/// Calls `visit` for each list of steps directly inside `step`.
template <class Visit>
void for_each_body(const StepSpec& step, Visit visit) {
  if (const auto* group = std::get_if<GroupSpec>(&step.action)) visit(group->steps);
  if (const auto* loop = std::get_if<LoopSpec>(&step.action)) visit(loop->steps);
  if (const auto* streams = std::get_if<StreamsSpec>(&step.action)) {
    for (const StreamsSpec::Stream& stream : streams->streams) visit(stream.steps);
  }
}

/// One map of a sweep. Values stay text, since what they mean depends on what the axis names.
struct SweepSpec {
  struct Axis {
    Name name;
    std::vector<SourceText> values;
    /// False for a lone value, which may be a `range(...)`.
    bool is_list = true;
  };

  std::vector<Axis> axes;
  std::optional<Expression> where;
};

/// Assertions over the cases of a sweep that differ only in one axis.
struct AcrossSpec {
  Name axis;
  std::vector<CheckSpec> checks;
};

struct XfailSpec {
  SourceText reason;
  /// Empty if the checks always fail.
  std::optional<Expression> when;
  /// The reason was given alone, not in a map, so it may be a condition by mistake.
  bool is_bare = false;
};

struct Pipeline {
  std::string name;
  /// The file as the user named it.
  std::filesystem::path path;
  /// The start of the document.
  Location where;

  std::vector<ValueDecl> params;
  Functions functions;
  Substitutions substitutions;
  std::vector<MemoryDecl> memory;
  std::vector<KernelDecl> kernels;
  /// Top-level `streams` are one step here.
  std::vector<StepSpec> steps;
  std::vector<CheckSpec> verify;

  std::vector<SweepSpec> sweep;
  /// `sweep` is a list of maps.
  bool sweep_is_union = false;
  std::optional<AcrossSpec> across;
  std::optional<Expression> seed;
  std::vector<Expression> requirements;
  std::optional<XfailSpec> xfail;
  std::optional<Expression> timeout;
  std::optional<Backend> backend;

  /// Every name that an expression, text or type outside `sweep` refers to, and `seed` if a random
  /// function is called.
  std::set<std::string, std::less<>> mentioned;
  /// The loader left something out, so a name that cannot be found may have been declared there.
  bool lost_declarations = false;
  /// The loader found a mistake, so the pipeline may be checked further but never run.
  bool broken = false;
};

}  // namespace clpipe::core
