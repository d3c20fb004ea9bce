#include "capture/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>
#include <variant>

#include "base/wire.hpp"
#include "bind/launch_rules.hpp"
#include "data/convert.hpp"

namespace clpipe::core {
namespace {

/// Buffers of one name, type and shape get a slot each, unless there are more of them than this.
constexpr size_t most_separate_buffers = 4;

/// What the log shows of one buffer or image.
struct MemoryFacts {
  RecordedMemory layout;
  /// Of the first parameter that it meets.
  std::string name;
  /// Of all the parameters that it meets, with the best choice first.
  std::vector<Type> types;
  bool is_typed_by_writer = false;
  /// Every offset and size is a multiple of this.
  uint64_t grain = 0;
  /// The row pitch of the first rectangle.
  uint64_t pitch = 0;
  /// Places in the log.
  uint64_t first_use = 0;
  uint64_t last_use = 0;
  /// The memory that it is copied to or from.
  std::set<uint64_t> partners;
};

bool fits_parameter(const RecordedArgument& argument, const Parameter& parameter) {
  const bool is_size = std::holds_alternative<RecordedArgument::Size>(argument.meaning);
  switch (parameter.form) {
    case Parameter::Form::value: return argument.bytes.size() == parameter.size;
    case Parameter::Form::local_pointer: return is_size;
    case Parameter::Form::sampler: return std::holds_alternative<SamplerMode>(argument.meaning);
    case Parameter::Form::image: return memory_of(argument, parameter) != nullptr;
    default:
      return memory_of(argument, parameter) != nullptr ||
             argument.bytes.find_first_not_of('\0') == std::string::npos;
  }
}

/// The first parameter that its argument does not fit, if any.
const Parameter* find_misfit(const RecordedLaunch& launch, const Signature& signature) {
  for (size_t k = 0; k < signature.parameters.size(); ++k) {
    if (k >= launch.arguments.size() || !fits_parameter(launch.arguments[k], signature.parameters[k]))
      return &signature.parameters[k];
  }
  return nullptr;
}

/// `type` is null unless the value starts with a number.
void add_to_series(ValueSeries& series, std::string value, const Type* type) {
  const bool is_one_real = type != nullptr && type->is_scalar() && is_real(type->scalar());
  if (series.first.empty()) {
    series.first = series.latest = value;
    constexpr double millionths = 1e6;
    if (is_one_real) series.scales = {{.scalar = type->scalar(), .divisor = millionths}};
  } else if (value == series.latest) {
    return;
  } else if (++series.changes == 1 && is_one_real) {
    const auto real = [&](const std::string& bytes) {
      return load_value(type->scalar(), reinterpret_cast<const std::byte*>(bytes.data())).as_real();
    };
    // The step may be the first difference. If the values are its multiples, the first of them is more exact.
    const double first = real(series.first);
    for (const RealScale& scale : {RealScale{type->scalar(), 0, std::fabs(first)},
                                   RealScale{type->scalar(), 0, std::fabs(real(value) - first)},
                                   RealScale{type->scalar(), first, real(value) - first}}) {
      if (scale.count_for(series.first.data())) series.scales.push_back(scale);
    }
  }
  std::erase_if(series.scales, [&](const RealScale& scale) { return !scale.count_for(value.data()); });
  if (series.distinct.size() <= ValueSeries::few) series.distinct.insert(value);
  std::optional<int64_t> count;
  if (!series.scales.empty()) count = series.scales.back().count_for(value.data());
  if (type != nullptr && type->is_scalar() && !is_one_real)
    count = load_value(type->scalar(), reinterpret_cast<const std::byte*>(value.data())).as_long() %
            (int64_t{1} << 60);
  const int64_t step = count.value_or(0) - std::exchange(series.count, count).value_or(0);
  if (std::exchange(series.step, step) != step) ++series.surprises;
  series.latest = std::move(value);
}

class Surveyor {
 public:
  Surveyor(CaptureSurvey& survey, KernelFolder& folder) : survey_(survey), folder_(folder) {}

  void take(const CaptureRecord& record) {
    ++place_;
    const Overloaded note{
        [&](const RecordedMemory& layout) { facts_.push_back({.layout = layout, .grain = layout.size}); },
        [&](const RecordedProgram& program) { programs_.emplace_back(program, nullptr); },
        [&](const RecordedKernel& kernel) { survey_.recorded_kernels.push_back(add_kernel(kernel)); },
        [&](const RecordedLaunch& launch) { add_launch(launch); },
        [&](const RecordedWrite& write) { use(write.box); },
        [&](const RecordedRead& read) {
          use(read.box);
          survey_.last_read = place_;
        },
        [&](const RecordedCopy& copy) {
          // A copy may be split into the rows of either side.
          for (const auto& [own, other] : {std::pair(copy.from, copy.to), std::pair(copy.to, copy.from)}) {
            if (!other.is_contiguous()) use({own.memory, own.offset, other.width});
          }
          use(copy.from).partners.insert(copy.to.memory);
          use(copy.to).partners.insert(copy.from.memory);
        },
        [&](const RecordedGap& gap) { survey_.gaps.insert(gap.what); },
    };
    std::visit(note, record);
  }

  void finish() {
    name_copied_memory();
    std::map<std::pair<std::string, std::string>, std::vector<uint64_t>> alike;
    std::vector<CapturedMemory> drafts;
    for (const MemoryFacts& facts : facts_) {
      const CapturedMemory& draft = drafts.emplace_back(draft_of(facts));
      if (!facts.name.empty()) alike[{draft.name, draft.form()}].push_back(drafts.size() - 1);
    }
    // Each buffer is put after an earlier one of its kind that is no longer used, if there is one.
    std::map<uint64_t, uint64_t> follows;
    for (const auto& [kind, members] : alike) {
      std::multimap<uint64_t, uint64_t> by_last_use;
      for (const uint64_t member : members) {
        const bool can_follow = members.size() > most_separate_buffers && !by_last_use.empty() &&
                                by_last_use.begin()->first < facts_[member].first_use;
        if (can_follow) follows[member] = by_last_use.extract(by_last_use.begin()).mapped();
        by_last_use.emplace(facts_[member].last_use, member);
      }
    }
    survey_.slots.resize(drafts.size());
    for (size_t k = 0; k < drafts.size(); ++k) {
      if (drafts[k].name.empty()) continue;
      survey_.slots[k] = follows.contains(k) ? survey_.slots[follows[k]] : survey_.memory.size();
      if (!follows.contains(k))
        survey_.memory.emplace_back(drafts[k]).name = survey_.names.take(drafts[k].name);
    }
  }

 private:
  MemoryFacts& use(const MemoryBox& box) {
    MemoryFacts& facts = facts_.at(box.memory);
    if (facts.first_use == 0) facts.first_use = place_;
    facts.last_use = place_;
    facts.grain = std::gcd(facts.grain, std::gcd(box.offset, box.is_contiguous() ? box.size() : box.width));
    if (box.is_contiguous()) return facts;
    facts.grain = std::gcd(facts.grain, std::gcd(box.row_pitch, box.slice_pitch));
    if (facts.pitch == 0) facts.pitch = box.row_pitch;
    return facts;
  }

  /// The same struct under a name that the pipeline has declared.
  Type declared(const Type& type) {
    if (!type.is_struct()) return type;
    for (const auto& [original, renamed] : struct_names_) {
      if (original == type && original.name() == type.name()) return renamed;
    }
    std::vector<Field> members = type.fields();
    for (Field& field : members) field.type = declared(field.type);
    const std::string name = survey_.names.take(type.name().substr(type.name().rfind(' ') + 1));
    return struct_names_.emplace_back(type, survey_.structs.emplace_back(Type::make_struct(name, members)))
        .second;
  }

  std::optional<Type> type_of(CapturedProgram& program, const Parameter& parameter) {
    using enum Parameter::Form;
    if (parameter.form == image || parameter.form == sampler || parameter.form == local_pointer) return {};
    std::optional<Type> type = parameter.type ? parameter.type : program.struct_of(parameter);
    if (!type && parameter.form == value)
      type = Type::make_struct(parameter.type_name, {{"clpipe_bytes", Scalar::u8, parameter.size}});
    return type ? std::optional(declared(*type)) : std::nullopt;
  }

  CapturedKernel* add_kernel(const RecordedKernel& recorded) {
    auto& [source, program] = programs_.at(recorded.program);
    if (program == nullptr) program = &folder_.add(std::exchange(source, {}), recorded);
    if (program->built) {
      // PoCL puts `_cl_` before a name that a built-in function has too.
      for (const Signature& signature : program->built->signatures()) {
        if (signature.name != recorded.name && "_cl_" + signature.name != recorded.name) continue;
        const auto known = std::ranges::find(survey_.kernels, &signature, &CapturedKernel::signature);
        if (known != survey_.kernels.end()) return &*known;
        return &survey_.kernels.emplace_back(CapturedKernel{.program = program, .signature = &signature});
      }
    }
    survey_.gaps.insert(fmt::format("the launches of '{}', since clpipe cannot build it from {}: {}",
                                    recorded.name, program->files.back(),
                                    program->built ? "it is not there" : program->error));
    return nullptr;
  }

  void meet(const RecordedArgument::Memory& argument, const Parameter& parameter, std::optional<Type> type) {
    MemoryFacts& facts = use({argument.memory, argument.offset, argument.size});
    if (facts.name.empty()) facts.name = parameter.name;
    if (argument.pixel) type = Type(argument.pixel->scalar, argument.pixel->lanes);
    if (!type) return;
    const bool is_best = argument.pixel || (parameter.access != Access::read && !facts.is_typed_by_writer);
    facts.is_typed_by_writer |= is_best;
    if (is_best) std::erase(facts.types, *type);
    if (std::ranges::count(facts.types, *type) == 0)
      facts.types.insert(is_best ? facts.types.begin() : facts.types.end(), *type);
  }

  static bool has_overlap(const RecordedLaunch& launch, const std::vector<Parameter>& parameters,
                          size_t last) {
    const RecordedArgument::Memory& own = *memory_of(launch.arguments[last], parameters[last]);
    for (size_t k = 0; k < last; ++k) {
      const auto* other = memory_of(launch.arguments[k], parameters[k]);
      if (other == nullptr || other->memory != own.memory) continue;
      if (parameters[k].access == Access::read && parameters[last].access == Access::read) continue;
      const bool is_allowed = Diagnostics().attempt([&] {
        check_overlap(parameters[k], {other->offset, other->offset + other->size}, parameters[last],
                      {own.offset, own.offset + own.size}, "", {});
      });
      if (!is_allowed) return true;
    }
    return false;
  }

  void add_launch(const RecordedLaunch& launch) {
    CapturedKernel* const kernel = survey_.recorded_kernels.at(launch.kernel);
    if (kernel == nullptr) return;
    const std::vector<Parameter>& parameters = kernel->signature->parameters;
    if (const Parameter* misfit = find_misfit(launch, *kernel->signature)) {
      survey_.gaps.insert(fmt::format(
          "the launches of '{}' that give '{}' a value of another size, or an object that an extension made "
          "(clSetKernelArg)",
          kernel->signature->name, misfit->to_string()));
      return;
    }
    ++survey_.launches;
    if (kernel->key.empty()) {
      kernel->key = kernel_keys_.take(kernel->signature->name);
      kernel->series.resize(launch.sizes.size() + parameters.size());
      for (const Parameter& parameter : parameters)
        kernel->types.push_back(type_of(*kernel->program, parameter));
    }
    const Type size_type(Scalar::i64);
    auto series = kernel->series.begin();
    for (const auto& size : launch.sizes)
      add_to_series(*series++, pack(size) + pack(launch.rank), &size_type);
    for (size_t k = 0; k < parameters.size(); ++k, ++series) {
      const RecordedArgument& argument = launch.arguments[k];
      if (parameters[k].form == Parameter::Form::value) {
        add_to_series(*series, argument.bytes, &*kernel->types[k]);
      } else if (const auto* memory = memory_of(argument, parameters[k])) {
        add_to_series(*series, pack(std::array{memory->memory, memory->offset, memory->size}), nullptr);
        meet(*memory, parameters[k], kernel->types[k]);
        kernel->overlaps = kernel->overlaps || has_overlap(launch, parameters, k);
      } else {
        const auto* mode = std::get_if<SamplerMode>(&argument.meaning);
        const auto* size = std::get_if<RecordedArgument::Size>(&argument.meaning);
        add_to_series(*series,
                      mode != nullptr ? pack(*mode) : pack(size != nullptr ? size->bytes : sizeof(void*)),
                      nullptr);
      }
    }
  }

  /// Memory that meets no parameter takes after the memory that it is copied to or from.
  void name_copied_memory() {
    std::vector<size_t> named;
    for (size_t k = 0; k < facts_.size(); ++k) {
      if (!facts_[k].name.empty()) named.push_back(k);
    }
    for (size_t next = 0; next < named.size(); ++next) {
      const MemoryFacts& known = facts_[named[next]];
      for (const uint64_t partner : known.partners) {
        MemoryFacts& facts = facts_[partner];
        if (facts.types.empty() && !facts.layout.pixel) facts.types = {draft_of(known).type};
        if (!facts.name.empty()) continue;
        facts.name = known.name.ends_with("_copy") ? known.name : known.name + "_copy";
        named.push_back(partner);
      }
    }
  }

  static CapturedMemory draft_of(const MemoryFacts& facts) {
    const RecordedMemory& layout = facts.layout;
    CapturedMemory draft{facts.name, Scalar::u8, {}, layout};
    if (layout.pixel) {
      draft.type = Type(layout.pixel->scalar, layout.pixel->lanes);
      for (size_t axis = layout.rank; axis-- > 0;) draft.shape.push_back(layout.extents[axis]);
      return draft;
    }
    if (!facts.types.empty()) {
      // Padding is not stored, so a type that has some will not do for memory that is also seen as another.
      const Type& best = facts.types.front();
      if (facts.grain % best.size() == 0 && (facts.types.size() == 1 || !best.has_padding())) {
        draft.type = best;
      } else if (!best.is_struct() && facts.grain % size_of(best.scalar()) == 0) {
        draft.type = best.scalar();
      }
    }
    const bool has_rows = facts.pitch != 0 && layout.size % facts.pitch == 0;
    if (has_rows) draft.shape.push_back(layout.size / facts.pitch);
    draft.shape.push_back((has_rows ? facts.pitch : layout.size) / draft.type.size());
    return draft;
  }

  CaptureSurvey& survey_;
  KernelFolder& folder_;
  uint64_t place_ = 0;
  std::vector<MemoryFacts> facts_;
  std::vector<std::pair<RecordedProgram, CapturedProgram*>> programs_;
  std::vector<std::pair<Type, Type>> struct_names_;
  UniqueNames kernel_keys_;
};

}  // namespace

const RecordedArgument::Memory* memory_of(const RecordedArgument& argument, const Parameter& parameter) {
  return parameter.form == Parameter::Form::value ? nullptr
                                                  : std::get_if<RecordedArgument::Memory>(&argument.meaning);
}

std::string CapturedMemory::form() const {
  std::string keys = fmt::format("type: {}, shape: {}", type.name(),
                                 shape.rank == 1 ? std::to_string(shape[0]) : shape.to_string());
  if (layout.pixel) keys += layout.pixel->values == ImageValues::raw ? ", image: raw" : ", image: normalized";
  return layout.is_array ? keys + ", layers: true" : keys;
}

CaptureSurvey::CaptureSurvey(const LogReader& its_log, KernelFolder& folder) : log(its_log) {
  Surveyor surveyor(*this, folder);
  log.for_each([&](const CaptureRecord& record) { surveyor.take(record); });
  surveyor.finish();
}

const CapturedKernel* CaptureSurvey::kernel_of(const RecordedLaunch& launch) const {
  const CapturedKernel* kernel = recorded_kernels[launch.kernel];
  return kernel != nullptr && find_misfit(launch, *kernel->signature) == nullptr ? kernel : nullptr;
}

}  // namespace clpipe::core
