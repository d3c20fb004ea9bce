#include "execute/check_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/files.hpp"
#include "bind/step_values.hpp"
#include "execute/device_formulas.hpp"
#include "execute/save.hpp"
#include "verify/summary.hpp"

namespace clpipe::core {

CheckRunner::CheckRunner(Workspace& workspace, const BoundCase& bound)
    : workspace_(workspace), bound_(bound) {
  reset();
}

CheckRunner::~CheckRunner() { discard_staged(); }

void CheckRunner::discard_staged() {
  for (const WrittenFile& file : take_staged()) remove_staged(file);
}

void CheckRunner::reset() {
  discard_staged();
  results_.clear();
  for (const BoundCase::Check& check : bound_.checks)
    results_.push_back({check.name, check.where.path(), check.where.line()});
  has_looked_ = false;
  staged_poison_ = false;
  fresh_saves_.clear();
}

void CheckRunner::note_saved(const std::string& path, const BufferSymbol& buffer, const Region& region) {
  fresh_saves_[path] = {buffer.id, region};
}

void CheckRunner::warn_if_just_saved(const CheckStep::Equals& check, const Region& region) {
  if (fresh_saves_.empty() || check.expected.file() == nullptr || check.region.is_initial() ||
      check.region.is_sorted())
    return;
  const FileRequest file = check.expected.file()->evaluate(workspace_);
  const BufferSymbol& buffer = check.region.buffer();
  if (file.offset.value_or(0) > 0) return;
  const auto saved = fresh_saves_.find(real_path(file.path));
  if (saved == fresh_saves_.end() || saved->second != std::pair(buffer.id, region)) return;
  workspace_.warn(
      file.where,
      fmt::format("this check compares '{}' with the file that it has just been saved to", buffer.name),
      {"to keep a golden file, leave out the 'save' and run once with --update"});
}

void CheckRunner::run(const CheckStep& check, FunctionRef<std::string()> pass) {
  CheckResult& result = results_[check.index];
  if (result.status == Status::failed) return;
  if (check.name) result.name = check.name->evaluate(workspace_);
  // A check that an error cuts short must not stand as passed, even if an earlier pass did.
  result.status = Status::skipped;
  std::visit(Overloaded{[&](const CheckStep::Equals& equals) { test_equals(equals, result); },
                        [&](const Formula& condition) { test_assert(condition, result); }},
             check.test);
  result.status = result.explanation.empty() ? Status::passed : Status::failed;
  if (result.status == Status::failed) result.pass = pass();
}

void CheckRunner::test_assert(const Formula& condition, CheckResult& result) {
  Verdict verdict = condition.judge(workspace_, true);
  has_looked_ = has_looked_ || verdict.looked;
  if (verdict.holds) {
    for (const BufferRef buffer : condition.uses().buffers) {
      Storage& storage = workspace_.storage(buffer);
      if (!workspace_.poison().has_given_integers() || !storage.is_on_host(storage.all())) continue;
      const BufferSymbol& symbol = workspace_.declarations().memory().symbol(buffer.id);
      std::vector<size_t> slots(symbol.type.slots().size());
      std::iota(slots.begin(), slots.end(), 0);
      warn_if_unwritten(symbol, Region::whole(symbol.shape), slots, storage.read(storage.all()),
                        condition.where());
    }
    return;
  }
  result.explanation = std::move(verdict.explanation);
  result.explanation.emplace(result.explanation.begin(),
                             verdict.met_nan ? "the assertion compares a NaN" : "the assertion is false");
}

void CheckRunner::test_equals(const CheckStep::Equals& check, CheckResult& result) {
  const Region region = check.region.evaluate(workspace_);
  const Tolerance tolerance = evaluate_tolerance(check, workspace_);
  result.elements = region.count();
  has_looked_ = has_looked_ || (region.count() > 0 && !check.expected.slots().empty());
  if (workspace_.options().update && check.expected.file() != nullptr) {
    update_golden(check, region, result);
    return;
  }
  warn_if_just_saved(check, region);
  // This comes first, since opening a formula brings the buffers that it reads to the host.
  if (offload_check(workspace_, check, region, tolerance)) return;
  const std::unique_ptr<DataReader> expected =
      check.expected.open({workspace_, region, 0, Purpose::expected});
  workspace_.note_inputs(*expected);
  if (region.count() == 0) return;
  const HostView actual = check.region.read(workspace_, region);
  const Comparison comparison{check.region.buffer(),  region,    actual.data,        *expected,
                              check.expected.slots(), tolerance, workspace_.poison()};
  const Differences differences = compare(comparison);
  if (differences.count > 0) {
    summarise(comparison, differences, result);
  } else {
    warn_if_unwritten(check.region.buffer(), region, check.expected.slots(), actual.data,
                      check.region.where());
  }
}

void CheckRunner::warn_if_unwritten(const BufferSymbol& buffer, const Region& region,
                                    std::span<const size_t> slots, const std::byte* data,
                                    const Location& where) {
  // Fewer bytes than these match by chance too often.
  constexpr size_t fewest_bytes = 4;
  if (region.count() == 0) return;
  const Type& type = buffer.type;
  size_t integer_bytes = 0;
  for (const size_t index : slots) {
    const Slot& slot = type.slots()[index];
    const size_t size = size_of(slot.scalar);
    const std::byte* first = data + region.first * type.size() + slot.offset;
    if (!workspace_.poison().matches(load_value(slot.scalar, first), slot.scalar)) return;
    for (size_t position = 1; position < region.count(); ++position) {
      if (std::memcmp(data + region.index(position) * type.size() + slot.offset, first, size) != 0) return;
    }
    if (!is_real(slot.scalar)) integer_bytes += region.count() * size;
  }
  if (integer_bytes < fewest_bytes) return;
  workspace_.warn(
      where, fmt::format("this check passes, but all that it reads of '{}' looks unwritten", buffer.name),
      {});
}

void CheckRunner::update_golden(const CheckStep::Equals& check, const Region& region, CheckResult& result) {
  const FileRequest file = check.expected.file()->evaluate(workspace_);
  const std::string refusal = fmt::format("--update will not write '{}'", file.path.string());
  if (workspace_.declarations().chosen().pipeline->xfail) {
    fail_input(file.where, refusal + ": the case is marked 'xfail', so its results are known to be wrong");
  }
  if (file.offset || file.count) fail_input(file.where, refusal + ": the check names only a part of it");

  const BufferSymbol& buffer = check.region.buffer();
  const HostView actual = check.region.read(workspace_, region);
  for (size_t position = 0; position < region.count(); ++position) {
    const size_t index = region.index(position);
    for (const Slot& slot : buffer.type.slots()) {
      const Number value = load_value(slot.scalar, actual.data + index * buffer.type.size() + slot.offset);
      const bool unwritten = workspace_.poison().matches(value, slot.scalar);
      staged_poison_ = staged_poison_ || unwritten;
      if (!std::isnan(value.as_real()) || (check.nan_equal && !unwritten)) continue;
      const auto earlier = std::ranges::find(staged_, real_path(file.path).native(), &WrittenFile::path);
      if (earlier != staged_.end()) {
        remove_staged(*earlier);
        staged_.erase(earlier);
      }
      result.explanation = {
          fmt::format("{}: {} {}", refusal, element_name(buffer.name, buffer.shape, index, slot),
                      unwritten ? "looks unwritten" : "is NaN, and the check does not say 'nan: equal'")};
      return;
    }
  }

  WrittenFile written = write_region(workspace_, check.region, region, file.path, file.format, true);
  const auto earlier = std::ranges::find(staged_, written.path, &WrittenFile::path);
  if (earlier == staged_.end()) {
    staged_.push_back(std::move(written));
    return;
  }
  remove_staged(written);
  if (earlier->digest != written.digest)
    fail_input(file.where, refusal + ": this case checks it against different values");
}

}  // namespace clpipe::core
