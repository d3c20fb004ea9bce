// The `run` steps of a captured pipeline.

#include <fmt/core.h>

#include <array>
#include <variant>

#include "base/text.hpp"
#include "base/wire.hpp"
#include "bind/launch_rules.hpp"
#include "capture/draft.hpp"
#include "data/convert.hpp"

namespace clpipe::core {
namespace {

class LaunchSpeller {
 public:
  LaunchSpeller(PipelineDraft& draft, const RecordedLaunch& launch, const CapturedKernel& kernel)
      : draft_(draft), launch_(launch), kernel_(kernel) {}

  /// Empty for a local size or an offset that was not given.
  StepText size(size_t which, std::string_view key) {
    const std::array<size_t, 3>& extents = launch_.sizes[which];
    StepText text;
    if (which > 0 && extents == std::array<size_t, 3>{}) return text;
    text << key << (launch_.rank > 1 ? ": [" : ": ");
    for (size_t axis = 0; axis < launch_.rank; ++axis) {
      text << (axis > 0 ? ", " : "");
      if (is_tabulated(which)) {
        text << looked_up(std::string(key), Scalar::i64, pack(extents[axis]), false);
      } else {
        text.integer(extents[axis]);
      }
    }
    return text << (launch_.rank > 1 ? "]" : "");
  }

  StepText argument(size_t index) {
    const Parameter& parameter = kernel_.signature->parameters[index];
    const RecordedArgument& given = launch_.arguments[index];
    StepText text;
    text << parameter.name << ": ";
    if (parameter.form == Parameter::Form::value) return text << value(index);
    if (const auto* memory = memory_of(given, parameter)) return text << pointer(*memory, index);
    if (const auto* mode = std::get_if<SamplerMode>(&given.meaning)) return text << sampler(*mode);
    if (parameter.form != Parameter::Form::local_pointer) return text << "null";
    const uint64_t bytes = std::get<RecordedArgument::Size>(given.meaning).bytes;
    const bool has_elements = parameter.size != 0 && bytes % parameter.size == 0;
    text << (has_elements ? "{local: " : "{local_bytes: ");
    return text.integer(has_elements ? bytes / parameter.size : bytes) << "}";
  }

 private:
  bool is_tabulated(size_t series) const {
    using enum DraftSettings::Tables;
    const ValueSeries& values = kernel_.series[series];
    return values.changes > ValueSeries::few &&
           (draft_.settings.tables == all || (draft_.settings.tables == irregular && !values.is_regular()));
  }

  StepText looked_up(const std::string& name, const Type& type, const std::string& bytes, bool reuses) {
    const auto [table, index] = draft_.tabulate(name + "_values " + kernel_.key, type, bytes, reuses);
    return (StepText() << "\"" << table << "[").integer(index) << "]\"";
  }

  StepText value(size_t index) {
    const Type& type = *kernel_.types[index];
    const std::string& bytes = launch_.arguments[index].bytes;
    const size_t series = launch_.sizes.size() + index;
    // A struct that never changes is written in place. Otherwise only its index changes, which can fold.
    if (type.is_struct() && kernel_.series[series].changes == 0) {
      if (const auto members = inline_data(type, bytes)) return StepText() << *members;
    }
    if (type.is_struct() || is_tabulated(series))
      return looked_up(kernel_.signature->parameters[index].name, type, bytes, !is_tabulated(series));
    StepText text;
    if (const std::vector<RealScale>& scales = kernel_.series[series].scales; !scales.empty())
      return text.real(scales.front(), *scales.front().count_for(bytes.data()));
    for (const Slot& slot : type.slots()) {
      text << (type.is_scalar() ? "" : slot.lane == 0 ? "[" : ", ");
      const Number lane = load_value(slot.scalar, reinterpret_cast<const std::byte*>(&bytes[slot.offset]));
      if (lane.kind == Kind::real || (lane.kind == Kind::unsigned_integer && lane.as_long() < 0)) {
        text << scalar_text(slot.scalar, &bytes[slot.offset]);
      } else {
        text.integer(lane.as_long());
      }
    }
    return text << (type.is_scalar() ? "" : "]");
  }

  StepText pointer(const RecordedArgument::Memory& given, size_t index) const {
    const Parameter& parameter = kernel_.signature->parameters[index];
    const size_t slot = *draft_.survey.slots[given.memory];
    const CapturedMemory& memory = draft_.survey.memory[slot];
    const size_t size = memory.type.size();
    const StepText region = region_text({slot, given.offset / size, {given.size / size}}, memory);
    const bool fits =
        parameter.form == Parameter::Form::image || kernel_.types[index] == memory.type ||
        (!memory.type.is_struct() && !pointer_mismatch(*kernel_.program->built, parameter, memory.type));
    return fits ? region : StepText() << "{reinterpret: " << region << "}";
  }

  static std::string sampler(const SamplerMode& mode) {
    constexpr std::array addresses = {"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"};
    return fmt::format("{{sampler: {{coords: {}, address: {}, filter: {}}}}}",
                       mode.normalized ? "normalized" : "pixel",
                       addresses.at(static_cast<size_t>(mode.address)), mode.linear ? "linear" : "nearest");
  }

  PipelineDraft& draft_;
  const RecordedLaunch& launch_;
  const CapturedKernel& kernel_;
};

}  // namespace

/// What never changes goes into the kernel's entry at its first launch, and the rest into each step.
void draft_launch(PipelineDraft& draft, const RecordedLaunch& launch, const CapturedKernel& kernel) {
  constexpr std::array size_keys = {"global", "local", "offset"};
  const auto [entry, is_first] = draft.defaults.try_emplace(&kernel);
  LaunchSpeller speller(draft, launch, kernel);
  StepText step;
  step << "{run: " << kernel.key;
  for (size_t k = 0; k < size_keys.size(); ++k) {
    const bool varies = kernel.series[k].changes > 0;
    if (!varies && !is_first) continue;
    const StepText size = speller.size(k, size_keys[k]);
    if (size.empty()) continue;
    varies ? void(step << ", " << size) : entry->second.push_back(draft.spelled(size));
  }

  StepText arguments;
  std::vector<std::string> shared;
  std::vector<size_t> shared_memory;
  const std::vector<Parameter>& parameters = kernel.signature->parameters;
  for (size_t k = 0; k < parameters.size(); ++k) {
    if (kernel.series[size_keys.size() + k].changes > 0) {
      arguments << (arguments.empty() ? "" : ", ") << speller.argument(k);
      continue;
    }
    if (is_first) shared.push_back(draft.spelled(speller.argument(k)));
    if (const auto* memory = memory_of(launch.arguments[k], parameters[k]))
      shared_memory.push_back(*draft.survey.slots[memory->memory]);
  }
  if (!shared.empty()) {
    constexpr size_t longest_line = 100;
    const std::string line = "args: {" + join(shared, ", ") + "}";
    entry->second.push_back(line.size() <= longest_line ? line : "args:\n      " + join(shared, "\n      "));
  }
  if (!arguments.empty()) step << ", args: {" << arguments << "}";
  for (const size_t slot : shared_memory) step.unnamed_memory(slot);
  draft.folder.add((step << "}").step());
}

}  // namespace clpipe::core
