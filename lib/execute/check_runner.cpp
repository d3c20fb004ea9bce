#include "execute/check_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>
#include <variant>

#include "base/files.hpp"
#include "bind/step_values.hpp"
#include "execute/device_formulas.hpp"
#include "execute/save.hpp"
#include "expand/python_formula.hpp"
#include "verify/any_order.hpp"
#include "verify/explain.hpp"

namespace clpipe::core {

namespace {

std::vector<size_t> every_slot(const Type& type) {
  std::vector<size_t> slots(type.slots().size());
  std::iota(slots.begin(), slots.end(), 0);
  return slots;
}

}  // namespace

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
  printed_.clear();
  fresh_saves_.clear();
}

void CheckRunner::note_saved(const std::string& path, const BufferSymbol& buffer, const Region& region) {
  fresh_saves_[path] = {buffer.id, region};
}

void CheckRunner::warn_if_just_saved(const CheckStep::Equals& check, const Region& region) {
  if (fresh_saves_.empty() || check.expected.file() == nullptr || check.region.is_initial() ||
      check.region.is_computed())
    return;
  const FileRequest file = check.expected.file()->evaluate(workspace_);
  const BufferSymbol& buffer = check.region.buffer();
  if (file.offset.value_or(0) > 0) return;
  const auto saved = fresh_saves_.find(real_path(file.path).string() + (file.array ? "/" + *file.array : ""));
  if (saved == fresh_saves_.end()) return;
  if (saved->second.first == any_buffer)
    return workspace_.warn(file.where, "this check reads the table that 'append' has just written",
                           {"give the table and the golden file names of their own"});
  if (saved->second != std::pair(buffer.id, region)) return;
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
                        [&](const CheckStep::SameElements& same) { test_same_elements(same, result); },
                        [&](const CheckStep::Output& output) { test_output(output, result); },
                        [&](const Formula& condition) { test_assert(condition, result); }},
             check.test);
  result.status = result.explanation.empty() ? Status::passed : Status::failed;
  if (result.status == Status::failed) {
    result.pass = pass();
    // An assertion with no name of its own is named by its condition already.
    const std::string& condition = bound_.checks[check.index].condition;
    if (!condition.empty() && condition != result.name) result.explanation.front() += ": " + condition;
  } else {
    workspace_.taint().warn_if_tainted(bound_.checks[check.index].where, "this check holds");
  }
}

void CheckRunner::warn_if_unwritten(const Formula& formula) {
  if (formula.tests_for_poison()) return;
  for (const BufferRef buffer : formula.uses().buffers) {
    Storage& storage = workspace_.storage(buffer);
    if (!workspace_.poison().has_given_integers() || !storage.is_on_host(storage.all())) continue;
    const BufferSymbol& symbol = workspace_.declarations().memory().symbol(buffer.id);
    warn_if_unwritten(symbol, Region::whole(symbol.shape), every_slot(symbol.type),
                      storage.read(storage.all()), formula.where());
  }
}

void CheckRunner::test_assert(const Formula& condition, CheckResult& result) {
  Verdict verdict = condition.judge(workspace_, true);
  has_looked_ = has_looked_ || verdict.looked;
  if (verdict.holds) return warn_if_unwritten(condition);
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
  if (check.in_any_order) return test_in_any_order(check, region, result);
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

/// A list, a file or a reference's result has its own length, so that too few elements fail the check as
/// wrong ones do.
void CheckRunner::test_in_any_order(const CheckStep::Equals& check, const Region& region,
                                    CheckResult& result) {
  const Type& type = check.region.buffer().type;
  std::vector<std::byte> expected;
  if (const FileFormula* formula = check.expected.file()) {
    FileRequest request = formula->evaluate(workspace_);
    request.path = workspace_.file_to_read(std::move(request.path));
    request.type = type;
    expected = open_data_file(request)->read_all();
  } else if (const PythonFormula* python = check.expected.python()) {
    expected = python->open(workspace_, {.type = type})->read_all();
  } else if (const Region own = check.listed ? Region::flat(0, *check.listed) : region; own.count() > 0) {
    const std::unique_ptr<DataReader> reader = check.expected.open({workspace_, own, 0, Purpose::expected});
    workspace_.note_inputs(*reader);
    expected.resize(own.count() * type.size());
    reader->read({0, own.count()}, expected.data());
  }
  has_looked_ = has_looked_ || check.listed || !expected.empty();
  compare_in_any_order({type, packed_elements(check.region, region, workspace_), expected,
                        check.expected.slots(), check.nan_equal, workspace_.poison()},
                       result);
}

void CheckRunner::test_same_elements(const CheckStep::SameElements& check, CheckResult& result) {
  const Region region = check.region.evaluate(workspace_);
  const Region other = check.expected.evaluate(workspace_);
  workspace_.taint().read_region(workspace_.storage(check.region), region);
  workspace_.taint().read_region(workspace_.storage(check.expected), other);
  has_looked_ = has_looked_ || region.count() > 0 || other.count() > 0;

  const BufferSymbol& buffer = check.region.buffer();
  const Type& type = buffer.type;
  std::vector<std::byte> expected = packed_elements(check.expected, other, workspace_);
  if (const Type& given = check.expected.buffer().type; given != type) {
    const std::vector<std::byte> unconverted =
        std::exchange(expected, std::vector<std::byte>(other.count() * type.size()));
    for (size_t k = 0; k < other.count() * type.width(); ++k) {
      const auto place = [&](const Type& of) {
        return k / of.width() * of.size() + of.slots()[k % of.width()].offset;
      };
      const Number value = load_value(given.scalar(), &unconverted[place(given)]);
      if (!store_value(value, type.scalar(), &expected[place(type)]))
        fail_misfit(check.expected.where(), value, type.scalar(), buffer.name);
    }
  }
  const std::vector<std::byte> actual = packed_elements(check.region, region, workspace_);
  const std::vector<size_t> slots = every_slot(type);
  compare_in_any_order({type, actual, expected, slots, check.nan_equal, workspace_.poison()}, result);
  if (result.explanation.empty())
    warn_if_unwritten(buffer, Region::flat(0, region.count()), slots, actual.data(), check.region.where());
}

void CheckRunner::test_output(const CheckStep::Output& check, CheckResult& result) {
  has_looked_ = true;
  compare_output(printed_, check.expected.evaluate(workspace_), check.in_any_order, result);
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
