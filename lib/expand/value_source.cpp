// Formulas, lists and `repeat`. Each is a cycle of values that is dealt to the scalars in order: a formula is
// a cycle of one, and a whole list is a cycle that is dealt once.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/checked.hpp"
#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "expand/data_source.hpp"

namespace clpipe::core {
namespace {

class CycleSource : public DataSource {
 public:
  /// A literal, or else the index of a formula.
  struct Value {
    Number literal;
    std::optional<uint32_t> formula;
  };

  CycleSource(std::span<const Expression> spelled, Scope& scope, DataTarget target, bool keep_literals)
      : DataSource(std::move(target)), spelled_(spelled) {
    const std::span<const Slot> slots = target_.slots();
    ElementSpace space{.name = target_.buffer.name, .shape = target_.buffer.shape, .seed = target_.seed};
    for (const Slot& slot : slots) space.lanes = std::max(space.lanes, slot.lane + 1);
    values_.reserve(spelled.size());
    for (const Expression& expression : spelled) {
      if (keep_literals && expression.form == Expression::Form::literal) {
        values_.push_back({expression.value});
        continue;
      }
      space.target = slots[values_.size() % slots.size()].scalar;
      values_.push_back({.formula = static_cast<uint32_t>(formulas_.size())});
      uses_.add(formulas_.emplace_back(expression, scope, space).uses());
    }
  }

  std::unique_ptr<DataReader> open(const DataRequest& request) const override;

  const std::vector<Value>& values() const { return values_; }
  const std::vector<ElementFormula>& formulas() const { return formulas_; }
  const Location& where(size_t index) const {
    const std::optional<uint32_t> formula = values_[index].formula;
    return formula ? formulas_[*formula].where() : spelled_[index].where;
  }

 private:
  /// Looked at for literals only.
  std::span<const Expression> spelled_;
  std::vector<Value> values_;
  std::vector<ElementFormula> formulas_;
};

class CycleReader final : public DataReader {
 public:
  CycleReader(const CycleSource& source, const DataRequest& request)
      : source_(source), target_(source.target()), region_(request.region), purpose_(request.purpose) {
    const size_t length = source.values().size();
    period_ = length / std::gcd(length, target_.slot_count());
    for (const ElementFormula& formula : source.formulas()) {
      evaluators_.push_back(
          std::make_unique<ElementEvaluator>(formula, request.context, region_.span(), request.draw));
    }
  }

  bool is_uniform() const override {
    return period_ == 1 && std::ranges::all_of(source_.formulas(), &ElementFormula::is_uniform);
  }

  void read(Range positions, std::byte* out) const override {
    const size_t size = target_.buffer.type.size();
    region_.for_each_run(positions, ElementEvaluator::block_size, [&](Run run, size_t position) {
      // Elements a period apart get the same values of the cycle, and so are evaluated together.
      for (size_t k = 0; k < std::min(period_, run.count); ++k) {
        const Run alike{run.first + k * run.stride, run.stride * period_, ceil_div(run.count - k, period_)};
        for (size_t slot = 0; slot < target_.slot_count(); ++slot) {
          set_slot(alike, position + k, slot, out + (position + k - positions.begin) * size);
        }
      }
    });
  }

 private:
  void set_slot(Run elements, size_t position, size_t slot_index, std::byte* out) const {
    const Slot& slot = target_.slots()[slot_index];
    const size_t index = (position * target_.slot_count() + slot_index) % source_.values().size();
    const CycleSource::Value& value = source_.values()[index];
    std::array<uint64_t, ElementEvaluator::block_size> block;
    Kind kind = value.literal.kind;
    if (value.formula) {
      kind = source_.formulas()[*value.formula].kind();
      evaluators_[*value.formula]->evaluate(elements, slot.lane, target_.first_slot + slot_index,
                                            block.data());
    } else {
      std::fill_n(block.begin(), elements.count, value.literal.bits);
    }
    const size_t stored = store_values(kind, block.data(), elements.count, slot.scalar, out + slot.offset,
                                       period_ * target_.buffer.type.size(), purpose_);
    if (stored == elements.count) return;
    const BufferSymbol& buffer = target_.buffer;
    fail_misfit(
        source_.where(index), {kind, block[stored]}, slot.scalar,
        buffer.name + buffer.shape.coordinates(elements.first + stored * elements.stride) + slot.path);
  }

  const CycleSource& source_;
  const DataTarget& target_;
  Region region_;
  Purpose purpose_;
  size_t period_ = 1;
  std::vector<std::unique_ptr<ElementEvaluator>> evaluators_;
};

std::unique_ptr<DataReader> CycleSource::open(const DataRequest& request) const {
  return std::make_unique<CycleReader>(*this, request);
}

class FormulaSource final : public CycleSource {
 public:
  FormulaSource(const Expression& formula, Scope& scope, DataTarget target)
      : CycleSource({&formula, 1}, scope, std::move(target), false) {}

  const ElementFormula* formula() const override { return formulas().data(); }
};

class ListSource final : public CycleSource {
 public:
  ListSource(const DataSpec::List& list, Location where, Scope& scope, DataTarget target)
      : CycleSource(list.values, scope, std::move(target), true), list_(list), where_(std::move(where)) {
    if (list.ragged && !target_.type.is_struct())
      fail_input(where_, "the rows of this list differ in length");
  }

  void check_length(const Region& region) const override {
    const size_t given = list_.values.size();
    const size_t each = target_.slot_count();
    if (given == region.count() * each) {
      if (!target_.type.is_struct() && given > 0) check_nesting(region);
    } else if (each == 1 || given != each || target_.type.is_struct()) {
      const std::string or_one =
          each == 1 || target_.type.is_struct() ? "" : fmt::format(", or {} for every element", each);
      fail_input(where_,
                 fmt::format("this list has {}, but '{}' takes {} here{}", counted(given, "value"),
                             target_.name(), region.count() * each, or_one),
                 {"to cycle through a few values, write {repeat: [...]}"});
    }
  }

 private:
  /// Rows of the wrong length would be a transposed matrix that nobody notices.
  void check_nesting(const Region& region) const {
    const size_t each = target_.slot_count();
    const std::vector<size_t> given = without_ones(list_.extents);
    std::vector<size_t> wanted = without_ones({region.shape.extents.data(), region.shape.rank});
    if (given.size() <= 1 || (wanted.size() <= 1 && each == 1)) return;
    if (each > 1) {
      if (given == without_ones(std::array{region.count(), each})) return;
      if (given == without_ones(std::array{region.count(), target_.repeats, target_.type.width()})) return;
      std::vector<size_t> long_rows = wanted;
      if (!long_rows.empty()) long_rows.back() *= each;
      if (given == long_rows) return;
      wanted.push_back(each);
    }
    if (given == wanted) return;
    std::vector<std::string> extents;
    for (const size_t extent : list_.extents) extents.push_back(std::to_string(extent));
    fail_input(where_,
               fmt::format("this list has shape [{}], but '{}' has shape {} of {} here", join(extents, ", "),
                           target_.name(), region.shape.to_string(), target_.type.name()));
  }

  const DataSpec::List& list_;
  Location where_;
};

}  // namespace

DataSourcePtr formula_source(const Expression& formula, Scope& scope, DataTarget target) {
  return std::make_shared<FormulaSource>(formula, scope, std::move(target));
}

DataSourcePtr repeat_source(const DataSpec::Repeat& repeat, const Location& where, Scope& scope,
                            DataTarget target) {
  if (repeat.values.empty()) fail_input(where, "'repeat' needs at least one value");
  return std::make_shared<CycleSource>(repeat.values, scope, std::move(target), true);
}

DataSourcePtr list_source(const DataSpec::List& list, const Location& where, Scope& scope,
                          DataTarget target) {
  return std::make_shared<ListSource>(list, where, scope, std::move(target));
}

}  // namespace clpipe::core
