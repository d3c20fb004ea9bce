// The checks of a captured pipeline. They leave out what the trials found to be unstable, and no file holds
// it.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/text.hpp"
#include "capture/draft.hpp"
#include "data/convert.hpp"

namespace clpipe::core {
namespace {

/// Known elements that lie in more runs than this get one check with a mask.
constexpr size_t most_checked_runs = 4;

/// Writes the check of one region, all of whose elements have some known scalar or lie between such elements.
class CheckSpeller {
 public:
  /// `known` has a flag for each scalar, or is empty if all are known.
  CheckSpeller(PipelineDraft& draft, const CapturedRegion& region, RecordedBytes expected,
               const CheckStability& stability, std::vector<bool> known)
      : draft_(draft),
        region_(region),
        memory_(draft.survey.memory[region.slot]),
        type_(memory_.type),
        shape_(region.shape.count() == memory_.shape.count() ? memory_.shape : region.shape),
        expected_(expected),
        stability_(stability),
        known_(std::move(known)) {}

  /// Empty if no check can be made of it.
  StepText spell() {
    if (std::ranges::find(known_, false) != known_.end())
      return type_.is_struct() ? known_fields() : masked();
    const auto load = [&log = draft_.survey.log, place = expected_] { return log.bytes(place); };
    return comparison(draft_.data_text(memory_.name + "_expected", type_, shape_, load, &region_));
  }

 private:
  /// The parts of the allowed error, or empty text for those that are 0.
  std::pair<std::string, std::string> bounds() const {
    const bool has_reals = std::ranges::any_of(type_.slots(), is_real, &Slot::scalar);
    const bool is_loose = draft_.settings.tolerance > 0 && !stability_.is_unordered;
    const std::string relative = is_loose && has_reals ? draft_.tolerance_name : "";
    // The kernels computed reals, which another device may round to the next integer.
    const auto& pixel = memory_.layout.pixel;
    if (is_loose && pixel && pixel->values == ImageValues::normalized) return {"1", ""};
    return {stability_.tolerance > 0 ? fmt::format("{:.0e}", stability_.tolerance) : "", relative};
  }

  StepText comparison(const StepText& data) const {
    StepText text;
    text << "{buffer: " << region_text(region_, memory_) << ", equals: " << data;
    const auto [absolute, relative] = bounds();
    std::vector<std::string> parts;
    if (!absolute.empty()) parts.push_back("abs: " + absolute);
    if (!relative.empty()) parts.push_back("rel: " + relative);
    if (!parts.empty()) text << ", tolerance: {" << join(parts, ", ") << "}";
    if (stability_.is_unordered) text << ", order: any";
    if (holds_nan(type_, draft_.survey.log.bytes(expected_))) text << ", nan: equal";
    return text << "}";
  }

  /// Compares the fields that are known in every element.
  StepText known_fields() const {
    const std::vector<Slot>& slots = type_.slots();
    std::vector<size_t> unknown_offsets;
    for (size_t k = 0; k < known_.size(); ++k) {
      if (!known_[k]) unknown_offsets.push_back(slots[k % slots.size()].offset);
    }
    StepText data;
    for (const Field& field : type_.fields()) {
      const size_t size = field.type.size() * field.count.value_or(1);
      const auto is_inside = [&](size_t offset) { return offset - field.offset < size; };
      if (std::ranges::any_of(unknown_offsets, is_inside)) continue;
      const auto load = [&log = draft_.survey.log, place = expected_, stride = type_.size(), field, size] {
        const std::string elements = log.bytes(place);
        std::string values;
        for (size_t at = field.offset; at < elements.size(); at += stride) values.append(elements, at, size);
        return values;
      };
      Shape shape = shape_;
      if (field.count) shape.push_back(*field.count);
      data << (data.empty() ? "" : ", ") << field.name << ": "
           << draft_.data_text(memory_.name + "_expected_" + field.name, field.type, shape, load);
    }
    return data.empty() ? data : comparison(StepText() << "{fields: {" << data << "}}");
  }

  /// An assertion over two tables: the expected values, and which of them are known.
  StepText masked() const {
    const Type flags(Scalar::u8, type_.width());
    const size_t count = region_.shape.count();
    const size_t size = size_of(type_.scalar());
    std::string values = draft_.survey.log.bytes(expected_);
    std::string mask(count * flags.size(), '\0');
    for (size_t k = 0; k < known_.size(); ++k) {
      const size_t element = k / type_.width();
      const size_t lane = k % type_.width();
      char* const value = &values[element * type_.size() + lane * size];
      const bool is_nan =
          std::isnan(load_value(type_.scalar(), reinterpret_cast<std::byte*>(value)).as_real());
      known_[k] && !is_nan ? void(mask[element * flags.size() + lane] = 1)
                           : void(std::memset(value, 0, size));
    }
    const auto slice = [&](const std::string& suffix, const Type& type, const std::string& elements,
                           bool reuses) {
      const auto [table, index] = draft_.tabulate(memory_.name + suffix + " mask", type, elements, reuses);
      return ((StepText() << table << "[").integer(index) << ":").integer(index + count) << "]";
    };
    const StepText wanted = slice("_expected", type_, values, false);
    const StepText actual = region_text(region_, memory_, "");
    StepText text;
    text << "{assert: \"all(not " << slice("_known", flags, mask, true) << " or " << actual
         << " == " << wanted;
    if (const auto [absolute, relative] = bounds(); !absolute.empty() || !relative.empty()) {
      text << " or abs(" << actual << " - " << wanted << ") <= " << (absolute.empty() ? "0" : absolute);
      if (!relative.empty()) text << " + " << relative << " * abs(" << wanted << ")";
    }
    return text << ")\"}";
  }

  PipelineDraft& draft_;
  CapturedRegion region_;
  const CapturedMemory& memory_;
  const Type& type_;
  Shape shape_;
  RecordedBytes expected_;
  const CheckStability& stability_;
  std::vector<bool> known_;
};

/// The runs of elements that have a known scalar.
std::vector<Range> known_runs(const std::vector<bool>& known, size_t scalars) {
  std::vector<Range> runs;
  for (size_t k = 0; k < known.size(); ++k) {
    if (!known[k]) continue;
    if (runs.empty() || runs.back().end < k / scalars) runs.push_back({k / scalars});
    runs.back().end = k / scalars + 1;
  }
  return runs;
}

void note_instability(PipelineDraft& draft, const std::string& name, const CheckStability& stability) {
  const auto note = [&](std::string_view what) { draft.notes.insert(fmt::format("'{}' {}", name, what)); };
  if (stability.is_erratic) note("has a check left out whole, since it differs from one replay to the next");
  if (stability.has_wild_values) note("is not checked where it differs in every replay");
  if (stability.is_unordered) note("is checked in any order, since that differs from run to run");
  if (stability.tolerance > 0)
    note(fmt::format("is checked with a tolerance of {:.0e}, since it differs a little from run to run",
                     stability.tolerance));
  if (stability.has_unwritten_values)
    note("is not checked where nothing wrote it, or it depends on such memory");
}

}  // namespace

void draft_check(PipelineDraft& draft, const CapturedRegion& region, RecordedBytes expected) {
  const CapturedMemory& memory = draft.survey.memory[region.slot];
  const size_t number = draft.check_count++;
  if (draft.settings.is_trial()) {
    draft.checks.push_back({memory.type, expected});
    StepText save;
    save << "{save: " << region_text(region, memory) << ", to: \"${" << draft.trial_name << "}/";
    return draft.folder.add((save.inserted(number) << ".bin\"}").step());
  }
  static const CheckStability exact;
  const auto found = draft.settings.stability.find(number);
  const CheckStability& stability = found != draft.settings.stability.end() ? found->second : exact;
  note_instability(draft, memory.name, stability);
  if (stability.is_erratic) return;

  const size_t scalars = memory.type.slots().size();
  const size_t size = memory.type.size();
  const Range all{0, region.shape.count()};
  std::vector<Range> runs = stability.known.empty() ? std::vector{all} : known_runs(stability.known, scalars);
  if (runs.size() > most_checked_runs && !memory.type.is_struct())
    runs = {{runs.front().begin, runs.back().end}};
  if (!runs.empty() && region.shape.rank > 1) runs = {all};
  for (const Range& run : runs) {
    std::vector<bool> known;
    if (!stability.known.empty())
      known.assign(stability.known.begin() + run.begin * scalars,
                   stability.known.begin() + run.end * scalars);
    const CapturedRegion part =
        run == all ? region : CapturedRegion{region.slot, region.first + run.begin, {run.size()}};
    const StepText check = CheckSpeller(draft, part, {expected.offset + run.begin * size, run.size() * size},
                                        stability, std::move(known))
                               .spell();
    if (check.empty()) continue;
    draft.folder.add((StepText() << check_prefix << check << "]}").step());
    ++draft.checks_written;
    draft.checks_result |= draft.slots[region.slot].kernel_wrote;
  }
}

}  // namespace clpipe::core
