#include "execute/check_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>
#include <variant>

#include "base/files.hpp"
#include "bind/step_values.hpp"
#include "execute/device_formulas.hpp"
#include "verify/explain.hpp"

namespace clpipe::core {

CheckRunner::CheckRunner(Workspace& workspace, const BoundCase& bound)
    : workspace_(workspace), bound_(bound), golden_files_(workspace) {
  reset();
}

void CheckRunner::reset() {
  golden_files_.discard();
  results_.clear();
  for (const BoundCase::Check& check : bound_.checks)
    results_.push_back({check.name, check.where.path(), check.where.line()});
  has_looked_ = false;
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
  const auto saved = fresh_saves_.find(real_path(file.path).string() + (file.array ? "/" + *file.array : ""));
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
  workspace_.taint().begin();
  std::visit(Overloaded{[&](const CheckStep::Equals& equals) { test_equals(equals, result); },
                        [&](const Formula& condition) { test_assert(condition, result); }},
             check.test);
  result.status = result.explanation.empty() ? Status::passed : Status::failed;
  if (result.status == Status::failed) {
    result.pass = pass();
    // An assertion with no name of its own is named by its condition already.
    const std::string& condition = bound_.checks[check.index].condition;
    if (!condition.empty() && condition != result.name) result.explanation.front() += ": " + condition;
  } else {
    workspace_.taint().warn_if_tainted(bound_.checks[check.index].where, "this check");
  }
}

void CheckRunner::test_assert(const Formula& condition, CheckResult& result) {
  Verdict verdict = condition.judge(workspace_, true);
  has_looked_ = has_looked_ || verdict.looked;
  if (verdict.holds) {
    if (condition.tests_for_poison()) return;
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
  workspace_.taint().read_region(workspace_.storage(check.region), region);
  if (const FileFormula* file = check.expected.file(); file != nullptr && file->may_be_updated()) {
    AtomicFile::remove_abandoned(file->evaluate(workspace_).path.parent_path());
    if (workspace_.options().update) {
      if (auto refusal = golden_files_.stage(check, region)) result.explanation = {std::move(*refusal)};
      return;
    }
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
  size_t& written_at = written_at_[{where.offset, buffer.id}];
  if (region.count() == 0 || written_at == warned) return;
  const Type& type = buffer.type;
  size_t integer_bytes = 0;
  for (const size_t index : slots) {
    const Slot& slot = type.slots()[index];
    const size_t size = size_of(slot.scalar);
    const std::byte* first = data + region.first * type.size() + slot.offset;
    if (!workspace_.poison().matches(load_value(slot.scalar, first), slot.scalar)) return;
    if (!is_real(slot.scalar)) integer_bytes += region.count() * size;
  }
  if (integer_bytes < fewest_bytes) return;
  for (size_t k = 0, start = written_at; k < region.count(); ++k) {
    written_at = (start + k) % region.count();
    const std::byte* element = data + region.index(written_at) * type.size();
    const auto differs_from_first = [&](size_t index) {
      const Slot& slot = type.slots()[index];
      return std::memcmp(element + slot.offset, data + region.first * type.size() + slot.offset,
                         size_of(slot.scalar)) != 0;
    };
    if (std::ranges::any_of(slots, differs_from_first)) return;
  }
  written_at = warned;
  workspace_.warn(
      where, fmt::format("this check passes, but all that it reads of '{}' looks unwritten", buffer.name),
      {"if that is what it tests, say so with unwritten(...)"});
}

}  // namespace clpipe::core
