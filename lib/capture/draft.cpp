// The data of a captured pipeline, and its steps other than launches and checks.

#include "capture/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <variant>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/data_file.hpp"

namespace clpipe::core {
namespace {

/// More steps than this would come near the limit on a pipeline file's size.
constexpr size_t most_drafted_steps = 60'000;
/// Where values are tabulated, this many from one series of data are spelled out first.
constexpr size_t most_untabulated = 2;
constexpr size_t longest_tabulated_bytes = 4096;

/// `length` bytes of a pattern that repeats, from `start` on.
std::string repeated_bytes(std::string pattern, size_t start, size_t length) {
  std::rotate(pattern.begin(), pattern.begin() + start % pattern.size(), pattern.end());
  while (pattern.size() < length) pattern.append(pattern, 0, length - pattern.size());
  pattern.resize(length);
  return pattern;
}

/// Gives a buffer its slot, at its first use. `is_overwritten` says that this use sets all of it.
size_t occupy_slot(PipelineDraft& draft, uint64_t memory, bool is_overwritten = false) {
  const size_t slot = *draft.survey.slots[memory];
  PipelineDraft::SlotState& state = draft.slots[slot];
  if (state.occupant == memory) return slot;
  draft.has_unwritten |= !is_overwritten;
  // What an earlier buffer has left in the slot must not pass for something that was written.
  if (state.occupant && !is_overwritten && draft.settings.is_trial()) {
    const std::string poison = uniform_data(draft.survey.memory[slot].type, draft.poison_name);
    draft.folder.add(((StepText() << "{fill: ").memory(slot) << ", with: " << poison << "}").step());
  }
  state = {.occupant = memory, .init = std::move(state.init)};
  return slot;
}

void draft_write(PipelineDraft& draft, const RecordedWrite& write) {
  const size_t slot = *draft.survey.slots[write.box.memory];
  const CapturedMemory& memory = draft.survey.memory[slot];
  PipelineDraft::SlotState& state = draft.slots[slot];
  const bool is_whole = write.box.size() == memory.layout.size;
  const bool is_init = is_whole && !state.occupant;
  occupy_slot(draft, write.box.memory, is_whole);
  // This is common: a program maps memory for reading and writing, and only reads it.
  if (state.contents == std::pair(write.box, write.data)) return;
  state.contents = {write.box, write.data};
  if (is_whole) state.kernel_wrote = false;

  uint64_t done = 0;
  for (const CapturedRegion& region : regions_of(write.box, slot, memory)) {
    const uint64_t size = region.shape.count() * memory.type.size();
    const auto load = [&log = draft.survey.log, write, done, size, element = memory.type.size()] {
      if (write.data.size == write.box.size()) return log.bytes({write.data.offset + done, size});
      return repeated_bytes(log.bytes(write.data), done, element % write.data.size == 0 ? element : size);
    };
    const StepText data = draft.data_text(memory.name, memory.type, is_whole ? memory.shape : region.shape,
                                          load, is_init ? nullptr : &region);
    if (is_init) state.init = draft.spelled(data);
    if (!is_init)
      draft.folder.add(
          (StepText() << "{fill: " << region_text(region, memory) << ", with: " << data << "}").step());
    done += size;
  }
}

void draft_copy(PipelineDraft& draft, const RecordedCopy& copy) {
  const CaptureSurvey& survey = draft.survey;
  const size_t source = occupy_slot(draft, copy.from.memory);
  const CapturedMemory& from = survey.memory[source];
  const CapturedMemory& to = survey.memory[*survey.slots[copy.to.memory]];
  const size_t target = occupy_slot(draft, copy.to.memory, copy.to.size() == to.layout.size);
  draft.slots[target].kernel_wrote |= draft.slots[source].kernel_wrote;
  draft.slots[target].contents.reset();

  const bool is_same_type = from.type == to.type;
  const auto add = [&](const CapturedRegion& read, const CapturedRegion& written, bool as_bytes) {
    draft.folder.add((StepText() << (as_bytes ? "{copy: {reinterpret: " : "{copy: ")
                                 << region_text(read, from) << (as_bytes ? "}, to: " : ", to: ")
                                 << region_text(written, to) << "}")
                         .step());
  };
  // A whole buffer is named with no slice, and so has its own shape.
  const auto shape_of = [](const CapturedRegion& region, const CapturedMemory& memory) {
    return (region.shape.count() == memory.shape.count() ? memory.shape : region.shape).squeezed();
  };
  const std::vector<CapturedRegion> reads = regions_of(copy.from, source, from);
  const std::vector<CapturedRegion> writes = regions_of(copy.to, target, to);
  if (is_same_type && reads.size() == writes.size() && shape_of(reads[0], from) == shape_of(writes[0], to)) {
    for (size_t k = 0; k < reads.size(); ++k) add(reads[k], writes[k], false);
    return;
  }
  for (const auto& [read, written] : flat_pairs(copy, survey))
    add(read, written, !is_same_type || shape_of(read, from) != shape_of(written, to));
}

void draft_read(PipelineDraft& draft, const RecordedRead& read) {
  const size_t slot = occupy_slot(draft, read.box.memory);
  const CapturedMemory& memory = draft.survey.memory[slot];
  PipelineDraft::SlotState& state = draft.slots[slot];
  if (read.cause == RecordedRead::Cause::program) {
    // A kernel may cast `const` away, which shows if the memory does not hold what the host gave it.
    state.kernel_wrote |=
        !state.contents || (state.contents->first == read.box && state.contents->second != read.data);
    draft.has_read_result |= state.kernel_wrote;
  } else if (!state.kernel_wrote || state.contents == std::pair(read.box, read.data) ||
             (read.cause == RecordedRead::Cause::end && draft.has_read_result)) {
    return;
  }
  state.contents = {read.box, read.data};
  RecordedBytes part{read.data.offset, 0};
  for (const CapturedRegion& region : regions_of(read.box, slot, memory)) {
    part = {part.offset + part.size, region.shape.count() * memory.type.size()};
    draft_check(draft, region, part);
  }
}

void draft_uses(PipelineDraft& draft, const RecordedLaunch& launch, const Signature& signature) {
  for (size_t k = 0; k < signature.parameters.size(); ++k) {
    const auto* memory = memory_of(launch.arguments[k], signature.parameters[k]);
    if (memory == nullptr) continue;
    PipelineDraft::SlotState& state = draft.slots[occupy_slot(draft, memory->memory)];
    if (signature.parameters[k].access == Access::read) continue;
    state.kernel_wrote = true;
    state.contents.reset();
  }
}

}  // namespace

PipelineDraft::PipelineDraft(const CaptureSurvey& its_survey, DraftSettings its_settings)
    : survey(its_survey),
      settings(std::move(its_settings)),
      names(survey.names),
      trial_name(names.take("trial")),
      poison_name(names.take("poison")),
      tolerance_name(names.take("tolerance")),
      slots(survey.memory.size()) {}

std::pair<std::string, size_t> PipelineDraft::tabulate(const std::string& key, const Type& type,
                                                       const std::string& elements, bool reuses) {
  Table& table = tables[key];
  if (table.name.empty()) table = {names.take(key.substr(0, key.find(' '))), type};
  const size_t index = table.elements.size() / type.size();
  if (reuses && !table.known.try_emplace(elements, index).second) return {table.name, table.known[elements]};
  table.elements += elements;
  return {table.name, index};
}

StepText PipelineDraft::data_text(const std::string& stem, const Type& type, const Shape& shape,
                                  const std::function<std::string()>& load, const CapturedRegion* region) {
  const std::string elements = load();
  const bool is_complete = elements.size() == shape.count() * type.size();
  const std::optional<std::string> spelled_out = inline_data(type, elements);
  Digest digest;
  digest.add_field(shape.to_string());
  digest.add_field(elements);
  FileSeries& series = files_[stem];
  StepText text;
  // Values that come again and again, such as the zeroes that clear a buffer, fold as they are.
  if (settings.tables != DraftSettings::Tables::none && region != nullptr &&
      elements.size() <= longest_tabulated_bytes && is_complete) {
    if (series.common.size() < most_untabulated) series.common.insert(digest.hex());
    const bool is_common = series.common.contains(digest.hex());
    if (!is_common && type.is_scalar() && region->shape.rank == 1 && !holds_nan(type, elements)) {
      const auto [name, index] = tabulate(stem + "_values data", type, elements, false);
      if (shape.count() == 1) return (text << "\"" << name << "[").integer(index) << "]\"";
      return (text << "\"" << name << "[").integer(static_cast<int64_t>(index - region->first)) << " + i]\"";
    }
    if (is_common && spelled_out) return text << *spelled_out;
  } else if (spelled_out) {
    return text << *spelled_out;
  }
  const auto [entry, is_new] = series.numbers.try_emplace(digest.hex(), series.files.size() + 1);
  if (is_new) series.files.emplace_back(type, shape, load);
  return (text << "{file: \"" << settings.data_folder << stem << "-").inserted(entry->second) << ".npy\"}";
}

std::string PipelineDraft::spelled(const StepText& text) const {
  return spelled_step(text.step(), [&](size_t slot) { return survey.memory[slot].name; });
}

void PipelineDraft::write_data(const std::filesystem::path& top) const {
  for (const auto& [stem, series] : files_) {
    size_t number = 0;
    for (const auto& [type, shape, load] : series.files) {
      const std::filesystem::path path =
          top / fmt::format("{}{}-{}.npy", settings.data_folder, stem, ++number);
      const std::string elements = repeated_bytes(load(), 0, shape.count() * type.size());
      AtomicFile file(path);
      encode_data_file(
          path, FileFormat::npy, type, shape,
          [&](ChunkSink sink) { sink(std::as_bytes(std::span(elements))); },
          [&](std::span<const std::byte> bytes) { file.append(bytes); });
      file.commit();
    }
  }
}

std::string uniform_data(const Type& type, const std::string& value) {
  if (!type.is_struct() && value == "0") return value;
  // Whole reals would hide a dependence that shows only in rounding errors, as in a compensated sum.
  if (!type.is_struct())
    return fmt::format("{}({}{})", name_of(type.scalar()), value, is_real(type.scalar()) ? " / 0.7" : "");
  std::vector<std::string> values;
  for (const Field& field : type.fields())
    values.push_back(field.name + ": " + uniform_data(field.type, value));
  return "{fields: {" + join(values, ", ") + "}}";
}

void draft_steps(PipelineDraft& draft) {
  const CaptureSurvey& survey = draft.survey;
  const auto is_kept = [&](const MemoryBox& box) { return survey.slots[box.memory].has_value(); };
  const Overloaded add{
      [](const auto& /*declaration*/) {},
      [&](const RecordedWrite& write) { is_kept(write.box) ? draft_write(draft, write) : void(); },
      [&](const RecordedCopy& copy) { is_kept(copy.to) ? draft_copy(draft, copy) : void(); },
      [&](const RecordedRead& read) { is_kept(read.box) ? draft_read(draft, read) : void(); },
      [&](const RecordedLaunch& launch) {
        const CapturedKernel* kernel = survey.kernel_of(launch);
        if (kernel == nullptr) return;
        draft_uses(draft, launch, *kernel->signature);
        draft_launch(draft, launch, *kernel);
      },
  };
  // A trial ends with the last check. What follows may be the launch that crashed the program.
  uint64_t place = 0;
  survey.log.for_each([&](const CaptureRecord& record) {
    draft.is_too_long = draft.folder.size() > most_drafted_steps;
    if (!draft.is_too_long && (++place <= survey.last_read || !draft.settings.is_trial()))
      std::visit(add, record);
  });

  std::map<std::string, size_t> known;
  std::vector<size_t> kinds;
  for (const CapturedMemory& memory : survey.memory)
    kinds.push_back(known.try_emplace(memory.form(), known.size()).first->second);
  draft.steps = std::move(draft.folder).finish(kinds);
}

}  // namespace clpipe::core
