#include "bind/preflight.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <variant>
#include <vector>

#include "base/files.hpp"
#include "bind/step_values.hpp"
#include "expr/constant_errors.hpp"
#include "formats/png_file.hpp"

namespace clpipe::core {
namespace {

void try_first_values(const Data& data, const Type& type, const DataRequest& request) {
  if (!data.uses().empty()) return;
  constexpr size_t most_bytes = size_t{1} << 16;
  const size_t count = std::min(request.region.count(), std::max<size_t>(most_bytes / type.size(), 1));
  std::vector<std::byte> values(count * type.size());
  data.open(request)->read({0, count}, values.data());
}

/// Nothing else of a launch of no items is evaluated.
bool has_no_items(const LaunchStep& launch, Context& context) {
  if (!has_fixed_size(launch)) return false;
  const LaunchSize size = evaluate_size(launch, context);
  return std::ranges::find(size.global, 0) != size.global.end();
}

class Preflight {
 public:
  Preflight(const Step& step, Declarations& declarations, const SavedPaths& saved)
      : step_(step), known_(declarations), saved_(saved) {}

  void operator()(const LaunchStep& launch) {
    bool is_empty = false;
    attempt([&] { is_empty = has_no_items(launch, known_); });
    if (is_empty) return;
    for (const Argument& argument : launch.arguments)
      attempt([&] { try_argument(argument, *launch.signature); });
  }

  void operator()(const CopyStep& copy) {
    if (copy.from.uses().empty() && copy.to.uses().empty()) attempt([&] { evaluate_copy(copy, known_); });
  }

  void operator()(const FillStep& fill) { try_data(fill.region, fill.data, Purpose::memory); }

  void operator()(const CheckStep& check) {
    const auto* equals = std::get_if<CheckStep::Equals>(&check.test);
    if (equals == nullptr || equals->in_any_order) return;
    try_data(equals->region, equals->expected, Purpose::expected);
    const std::array bounds = {&equals->abs, &equals->rel, &equals->ulp, &equals->norm};
    if (std::ranges::all_of(bounds, [](const auto* bound) { return !*bound || (*bound)->uses().empty(); })) {
      attempt([&] { evaluate_tolerance(*equals, known_); });
    }
  }

  void operator()(const SetStep& set) {
    for (const SetStep::Item& item : set.items) try_formula(item.value);
  }

  void operator()(const RecordStep& record) {
    for (const RecordStep::Item& item : record.items) try_formula(item.value);
  }

  void operator()(const AppendStep& append) {
    for (const Formula& value : append.values) try_formula(value);
    if (append.path.uses().empty()) attempt([&] { evaluate_table_path(append, known_); });
  }

  void operator()(const SaveStep& save) {
    if (save.path.uses().empty()) attempt([&] { format_to_save(save, save.path.evaluate(known_)); });
    for (const SaveStep::Item& item : save.arrays) {
      const std::optional<RegionFormula>& region = item.array.region();
      if (region && region->uses().empty()) attempt([&] { region->evaluate(known_); });
    }
    if (!save.region || !save.region->uses().empty()) return;
    attempt([&] {
      const Shape shape = save.region->evaluate(known_).shape;
      if (!save.path.uses().empty()) return;
      const std::filesystem::path path = save.path.evaluate(known_);
      if (format_to_save(save, path) == FileFormat::png) {
        require_png_can_hold(path, save.region->buffer().type, shape);
      }
    });
  }

  template <class Other>
  void operator()(const Other& /*other*/) {}

 private:
  template <class Action>
  void attempt(Action action) {
    known_.diagnostics().attempt([&] {
      try {
        action();
      } catch (Error& error) {
        error.place_at(step_.where);
        throw;
      }
    });
  }

  void try_formula(const Formula& formula) {
    if (formula.uses().empty() && !formula.constant()) attempt([&] { formula.evaluate(known_); });
  }

  void try_argument(const Argument& argument, const Signature& signature) try {
    const auto* value = std::get_if<Argument::Value>(&argument.value);
    if (value != nullptr &&
        std::ranges::all_of(value->lanes, [](const Formula& lane) { return lane.uses().empty(); })) {
      std::array<std::byte, largest_value_argument> bytes;
      encode_value(argument, known_, bytes.data());
    }
    const auto* memory = std::get_if<Argument::Memory>(&argument.value);
    if (memory != nullptr && memory->region.uses().empty())
      evaluate_argument_bytes(*memory, known_, known_.device()->alignment);
  } catch (Error& error) {
    error.add_note("the kernel is " + signature.to_string());
    throw;
  }

  bool may_be_saved_first(const Data& data) const {
    if (!data.reads_files() || !data.uses().empty()) return false;
    if (saved_.has_unknown || (data.file() == nullptr && !saved_.paths.empty())) return true;
    return data.file() != nullptr && saved_.paths.contains(real_path(data.file()->evaluate(known_).path));
  }

  void try_data(const RegionFormula& target, const Data& data, Purpose purpose) {
    if (!target.uses().empty()) return;
    attempt([&] {
      const Region region = target.evaluate(known_);
      data.check_length(region);
      if (known_.device() != nullptr || may_be_saved_first(data)) return;
      try_first_values(data, target.buffer().type, {known_, region, 0, purpose});
    });
  }

  const Step& step_;
  Declarations& known_;
  const SavedPaths& saved_;
};

}  // namespace

void SavedPaths::add(const PathFormula& path, Declarations& declarations) {
  has_unknown = has_unknown || !path.uses().empty();
  if (has_unknown || declarations.device() != nullptr) return;
  // The step may not run, and then a mistake in its path is none.
  Diagnostics().attempt([&] { paths.insert(real_path(path.evaluate(declarations))); });
}

void preflight(const Step& step, Declarations& declarations, const SavedPaths& saved) {
  std::visit(Preflight(step, declarations, saved), step.action);
}

void preflight_unbound(const ArgumentRequest& request, const LaunchStep& launch) {
  Declarations& declarations = *request.kernel.scope;
  // A mistake in the size is reported with the step.
  bool is_empty = false;
  Diagnostics().attempt([&] { is_empty = has_no_items(launch, declarations); });
  if (is_empty) return;
  const auto try_value = [&](const Expression& value) {
    declarations.diagnostics().attempt([&] {
      if (root_buffer(value, request.scope) == nullptr) report_constant_errors(value, request.scope);
    });
  };
  const LaunchSpec& spec = request.given.args.empty() && !request.given.args_in_order
                               ? request.kernel.decl->launch
                               : request.given;
  for (const ArgumentSpec& argument : spec.args) {
    std::visit(
        Overloaded{[&](const Expression& value) { try_value(value); },
                   [&](const std::vector<Expression>& lanes) { std::ranges::for_each(lanes, try_value); },
                   [&](const ArgumentSpec::Local& local) { try_value(local.count); }, [](const auto&) {}},
        argument.value);
  }
}

void preflight_memory(Declarations& declarations) {
  MemoryTable& memory = declarations.memory();
  for (const size_t id : memory.init_order()) {
    const Data* init = memory.init(id);
    if (init == nullptr) continue;
    const BufferSymbol& buffer = memory.symbol(id);
    declarations.diagnostics().attempt(
        [&] { try_first_values(*init, buffer.type, {declarations, Region::whole(buffer.shape)}); });
  }
}

}  // namespace clpipe::core
