#include "execute/golden_update.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"
#include "execute/save.hpp"
#include "verify/any_order.hpp"
#include "verify/element_test.hpp"
#include "verify/explain.hpp"

namespace clpipe::core {
namespace {

constexpr const char* unlike_old_file = "the old file had another shape or type, or was damaged";

}  // namespace

std::vector<WrittenFile> GoldenUpdate::take() {
  places_.clear();
  return std::exchange(staged_, {});
}

void GoldenUpdate::discard() {
  for (const WrittenFile& file : take()) AtomicFile::discard_staged(file.staged);
  holds_poison_ = false;
}

std::optional<std::string> GoldenUpdate::stage(const CheckStep::Equals& check, const Region& region) {
  FileRequest file = check.expected.file()->evaluate(workspace_);
  file.type = check.region.buffer().type;
  const std::string refusal = fmt::format("--update will not write '{}': ", file.path.string());
  if (workspace_.bound().xfail)
    fail_input(file.where, refusal + "the case is marked 'xfail', so its results are known to be wrong");
  if (file.offset || file.count || file.skip)
    fail_input(file.where, refusal + "the check names only a part of it");
  if (names_archive(file)) {
    fail_input(file.where, refusal + "it is an archive",
               {"add 'update: false' to leave it alone, or keep this array in a .npy file"});
  }
  const HostView actual = check.region.read(workspace_, region);
  if (const auto reason = find_unfit_value(check, region, actual.data)) return refusal + *reason;

  // Sorted, the file is the same whatever order the work-items ran in.
  std::vector<std::byte> sorted;
  if (check.in_any_order)
    sorted = sorted_elements(*file.type, packed_elements(check.region, region, workspace_));
  const auto elements = [&](ChunkSink sink) {
    sorted.empty() ? give_elements(workspace_, check.region, region, sink) : sink(sorted);
  };
  WrittenFile written =
      write_array(workspace_, *file.type, region.shape, elements, file.path, file.format, true);
  const auto [place, is_new] = places_.try_emplace(written.path, staged_.size());
  if (is_new) {
    staged_.push_back(std::move(written));
    staged_.back().change = !std::filesystem::exists(file.path) ? "new"
                            : check.in_any_order ? describe_unordered_change(check, file, sorted)
                                                 : describe_change(check, region, actual.data);
    return std::nullopt;
  }
  AtomicFile::discard_staged(written.staged);
  if (staged_[place->second].digest != written.digest)
    fail_input(file.where, refusal + "this case checks it against different values");
  return std::nullopt;
}

std::optional<std::string> GoldenUpdate::find_unfit_value(const CheckStep::Equals& check,
                                                          const Region& region, const std::byte* data) {
  const BufferSymbol& buffer = check.region.buffer();
  for (size_t position = 0; position < region.count(); ++position) {
    const size_t index = region.index(position);
    for (const Slot& slot : buffer.type.slots()) {
      const Number value = load_value(slot.scalar, data + index * buffer.type.size() + slot.offset);
      const bool unwritten = workspace_.poison().matches(value, slot.scalar);
      holds_poison_ = holds_poison_ || unwritten;
      if (!std::isnan(value.as_real()) || (check.nan_equal && !unwritten)) continue;
      return fmt::format("{} {}", element_name(buffer.name, buffer.shape, index, slot),
                         unwritten ? "looks unwritten" : "is NaN, and the check does not say 'nan: equal'");
    }
  }
  return std::nullopt;
}

std::string GoldenUpdate::describe_change(const CheckStep::Equals& check, const Region& region,
                                          const std::byte* data) {
  const BufferSymbol& buffer = check.region.buffer();
  Differences moved;
  const bool is_comparable = Diagnostics().attempt([&] {
    const std::unique_ptr<DataReader> old = check.expected.open({workspace_, region, 0, Purpose::expected});
    moved = compare(
        {buffer, region, data, *old, check.expected.slots(), {.nan_equal = true}, workspace_.poison()});
  });
  if (!is_comparable) return unlike_old_file;
  if (!moved.worst) return "unchanged";
  const Difference& worst = *moved.worst;
  const Slot& slot = buffer.type.slots()[worst.slot];
  return fmt::format("{} of {} moved, by at most {:.3g}: {} from {} to {}", moved.count,
                     counted(region.count(), "element"),
                     static_cast<double>(distance(worst.actual, worst.expected)),
                     element_name(buffer.name, buffer.shape, worst.index, slot),
                     to_string(worst.expected, slot.scalar), to_string(worst.actual, slot.scalar));
}

std::string GoldenUpdate::describe_unordered_change(const CheckStep::Equals& check, const FileRequest& file,
                                                    std::span<const std::byte> elements) {
  const Type& type = check.region.buffer().type;
  std::vector<std::byte> old;
  if (!Diagnostics().attempt([&] { old = open_data_file(file)->read_all(); })) return unlike_old_file;
  CheckResult moved;
  compare_in_any_order({type, elements, old, check.expected.slots(), true, workspace_.poison()}, moved);
  if (moved.mismatches == 0) return "unchanged";
  return fmt::format("{} changed, in any order", counted(moved.mismatches, "element"));
}

}  // namespace clpipe::core
