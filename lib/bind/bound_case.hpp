#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "expand/array_formula.hpp"
#include "expand/data.hpp"
#include "program/cache.hpp"

namespace clpipe::core {

// A case with every name resolved and every expression compiled. It refers to the Pipeline and the
// Declarations that it came from.

struct Argument {
  /// One formula for every lane, or one for each.
  struct Value {
    std::vector<Formula> lanes;
  };
  /// A struct or a vector, taken from memory.
  struct Element {
    RegionFormula element;
  };
  /// A struct that is written in place.
  struct Struct {
    Type type;
    Data fields;
  };
  /// For a pointer or an image.
  struct Memory {
    RegionFormula region;
    bool writes = true;
    /// To a CUDA symbol, so it may start anywhere.
    bool is_copied = false;
  };
  struct Null {};
  struct Local {
    Formula count;
    size_t unit = 1;
  };

  const Parameter* parameter = nullptr;
  Location where;
  std::variant<Null, Value, Element, Memory, Local, SamplerMode, Struct> value;
};

struct LaunchStep {
  std::string kernel;
  /// Both are null, and there are no arguments, where there is no device.
  std::shared_ptr<BuiltProgram> program;
  const Signature* signature = nullptr;
  /// Holds `signature` if `shared_bytes` or `symbols` have added parameters to it.
  std::shared_ptr<const Signature> extended;
  /// `global` counts groups if `in_groups`.
  std::vector<Formula> global;
  bool in_groups = false;
  bool allows_partial_groups = false;
  std::vector<Formula> local;
  std::vector<Formula> offset;
  std::optional<Formula> flops;
  std::optional<Formula> bytes;
  std::vector<Argument> arguments;
  bool allows_overlap = false;
};

struct SwapStep {
  std::vector<size_t> buffers;
};

struct CopyStep {
  RegionFormula from;
  RegionFormula to;
  bool as_bytes = false;
  bool has_image = false;
};

struct FillStep {
  RegionFormula region;
  Data data;
};

struct SetStep {
  struct Item {
    VariableSymbol variable;
    Formula value;
  };
  std::vector<Item> items;
};

struct RecordStep {
  struct Item {
    /// Its place in BoundCase::records.
    size_t slot = 0;
    Formula value;
  };

  std::vector<Item> items;
};

/// One check. A `verify` step is a group of these.
struct CheckStep {
  struct Equals {
    RegionFormula region;
    Data expected;
    std::optional<Formula> abs;
    std::optional<Formula> rel;
    std::optional<Formula> ulp;
    std::optional<Formula> norm;
    bool nan_equal = false;
    bool in_any_order = false;
    /// In any order, a list need not have as many elements as the region. This is how many it has.
    std::optional<size_t> listed;
  };
  /// Two regions that must hold the same elements, in any order.
  struct SameElements {
    RegionFormula region;
    RegionFormula expected;
    bool nan_equal = false;
  };
  struct Output {
    TextFormula expected;
    bool in_any_order = false;
  };
  using Test = std::variant<Equals, Formula, SameElements, Output>;

  /// Its place in BoundCase::checks.
  size_t index = 0;
  Test test;
  std::optional<TextFormula> name;
};

struct SaveStep {
  struct Item {
    std::string name;
    ArrayFormula array;
  };

  /// Empty for an archive, which has `arrays` instead.
  std::optional<RegionFormula> region;
  PathFormula path;
  std::optional<FileFormat> format;
  std::vector<Item> arrays;
};

struct AppendStep {
  std::vector<std::string> columns;
  std::vector<Formula> values;
  PathFormula path;
};

struct PrintStep {
  TextFormula text;
};

struct Step;

struct GroupStep {
  std::vector<Step> steps;
};

struct StreamsStep {
  struct Stream {
    std::string name;
    std::vector<Step> steps;
  };
  std::vector<Stream> streams;
};

struct LoopStep {
  std::variant<std::vector<Formula>, RangeFormula> values;
  std::optional<VariableSymbol> variable;
  /// Its variable picks members of families, which differ in shape. So it is compiled for each value: `steps`
  /// has a group for each pass, and each condition a formula for each time that it is tested.
  bool is_unrolled = false;
  /// Each is empty if there is no such condition. `stop` is the opposite of `while`.
  std::vector<Formula> until;
  std::vector<Formula> stop;
  std::vector<Step> steps;
};

struct Step {
  using Action = std::variant<GroupStep, LoopStep, StreamsStep, LaunchStep, SwapStep, CopyStep, FillStep,
                              SetStep, RecordStep, CheckStep, SaveStep, PrintStep, AppendStep>;

  /// Steps are numbered in file order, so those inside this one have the ids from `id + 1` up to `end_id`.
  size_t id = 0;
  size_t end_id = 0;
  /// Counts the steps as the file has them: the copies in an unrolled loop share one.
  size_t serial = 0;
  Action action;
  /// Empty if it always runs. A step that is known never to run is left out.
  std::optional<Formula> when;
  std::string label;
  Location where;
  bool timed = true;
};

/// Calls `visit(step)` for each step, outer before inner, in file order.
void for_each_step(const std::vector<Step>& steps, FunctionRef<void(const Step&)> visit);
/// The same for one step and those inside it.
void for_each_step(const Step& step, FunctionRef<void(const Step&)> visit);
/// Calls `visit(id)` for each buffer that the step itself may write or swap.
void for_each_written_buffer(const Step& step, FunctionRef<void(size_t)> visit);

struct BoundCase {
  struct Check {
    std::string name;
    Location where;
    /// An `assert`'s expression, as written.
    std::string condition;
  };
  struct Program {
    std::shared_ptr<BuiltProgram> built;
    std::vector<std::string> kernels;
  };

  std::vector<Step> steps;
  std::vector<Step> final_checks;
  /// One more than the highest id.
  size_t step_count = 0;
  /// Every check of the file, whether or not it can run.
  std::vector<Check> checks;
  /// By slot.
  std::vector<std::string> variables;
  /// The names that `record` steps give values to.
  std::vector<std::string> records;
  std::vector<Program> programs;
  /// The specs of those that did not build.
  std::vector<ProgramSpec> unbuilt;
  uint64_t builds = 0;
  /// By kernel, the parameters that took the memory or value of their own name.
  std::map<std::string, std::set<std::string>> bound_by_name;
  /// By BufferSymbol::id: whether some step may write it, or swap it for another.
  std::vector<bool> written;
  /// A `run`, `fill` or `copy` is missing from `steps`, since its `when` is false in this case.
  bool drops_writing_steps = false;
  /// Some `fill` or check takes its data from a file.
  bool reads_files = false;
  /// Some check looks at what kernels print.
  bool checks_output = false;
  /// Why the checks are known to fail in this case, if they are.
  std::optional<std::string> xfail;
  /// Likely causes, to be shown if the case fails.
  std::set<std::string> hints;
  /// Some formula draws random numbers, so the order of fills matters.
  bool uses_random = false;
};

}  // namespace clpipe::core
