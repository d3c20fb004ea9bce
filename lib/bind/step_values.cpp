#include "bind/step_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "base/checked.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

void evaluate_local(const LaunchStep& launch, Context& context, LaunchSize& size) {
  if (!launch.local.empty()) size.local = {1, 1, 1};
  for (size_t axis = 0; axis < launch.local.size(); ++axis) {
    size.local[axis] = evaluate_count(launch.local[axis], context, "a work-group size");
    if (size.local[axis] == 0) fail_input(launch.local[axis].where(), "a work-group size cannot be 0");
  }
  if (launch.signature != nullptr)
    apply_required_local(size, *launch.signature,
                         (launch.local.empty() ? launch.global : launch.local).front().where());
}

Region bytes_of_region(const RegionFormula& formula, const Region& region) {
  if (!region.is_contiguous())
    fail_input(formula.where(), "a copy of bytes takes contiguous regions, but this one has gaps");
  const Range bytes = region.span().scaled(formula.buffer().type.size());
  return Region::flat(bytes.begin, bytes.size());
}

/// Gives a flat region the shape of another with as many elements.
void shape_like(Region& flat, const Region& other) {
  if (flat.shape.squeezed().rank != 1 || !flat.is_contiguous() || flat.count() != other.count()) return;
  const size_t first = flat.first;
  flat = Region::whole(other.shape);
  flat.first = first;
}

double evaluate_bound(const std::optional<Formula>& formula, Context& context) {
  if (!formula) return 0;
  const Number bound = formula->evaluate(context);
  if (std::isfinite(bound.as_real()) && bound.as_real() >= 0) return bound.as_real();
  fail_input(formula->where(),
             fmt::format("a tolerance must be finite and not negative, but this is {}", to_string(bound)));
}

}  // namespace

bool has_fixed_size(const LaunchStep& launch) {
  const auto fixed = [](const std::vector<Formula>& sizes) {
    return std::ranges::all_of(sizes, [](const Formula& each) { return each.uses().empty(); });
  };
  return fixed(launch.global) && fixed(launch.local) && fixed(launch.offset);
}

LaunchSize evaluate_size(const LaunchStep& launch, Context& context) {
  LaunchSize size{.rank = launch.global.size()};
  evaluate_local(launch, context, size);
  std::optional<uint64_t> items = 1;
  for (size_t axis = 0; axis < size.rank; ++axis) {
    const Formula& formula = launch.global[axis];
    const size_t local = std::max<size_t>(size.local[axis], 1);
    const std::optional<uint64_t> global =
        checked_multiply(evaluate_count(formula, context, "a launch size"), launch.in_groups ? local : 1);
    if (!launch.offset.empty()) size.offset[axis] = evaluate_count(launch.offset[axis], context, "an offset");
    items =
        global && checked_add(*global, size.offset[axis]) ? checked_multiply(*items, *global) : std::nullopt;
    if (!global || !items) fail_input(formula.where(), "the number of work-items overflows 64 bits");
    size.global[axis] = *global;
    check_whole_groups(*global, local, launch.allows_partial_groups, formula.where());
  }
  return size;
}

std::optional<double> evaluate_work(const std::optional<Formula>& work, Context& context) {
  if (!work) return std::nullopt;
  const Number amount = work->evaluate(context);
  if (std::isfinite(amount.as_real()) && amount.as_real() >= 0) return amount.as_real();
  fail_input(work->where(), fmt::format("'flops' and 'bytes' must be finite and not negative, but this is {}",
                                        to_string(amount)));
}

void encode_value(const Argument& argument, Context& context, std::byte* out) {
  const std::vector<Formula>& lanes = std::get<Argument::Value>(argument.value).lanes;
  Number value;
  for (size_t lane = 0; lane < argument.parameter->type->width(); ++lane) {
    const Formula& formula = lanes[std::min(lane, lanes.size() - 1)];
    if (lane < lanes.size()) value = formula.evaluate(context);
    store_lane(*argument.parameter, lane, value, formula.where(), out);
  }
}

size_t evaluate_local_bytes(const Argument::Local& local, Context& context) {
  constexpr uint64_t beyond_any_device = uint64_t{1} << 48;
  // OpenCL refuses a size of 0.
  const uint64_t count =
      std::max<uint64_t>(evaluate_count(local.count, context, "a size of local memory"), 1);
  const std::optional<uint64_t> bytes = checked_multiply(count, local.unit);
  if (!bytes || *bytes > beyond_any_device)
    fail_input(local.count.where(), "this size of local memory overflows");
  return *bytes;
}

Range evaluate_argument_bytes(const Argument::Memory& memory, Context& context, size_t alignment) {
  const Region region = memory.region.evaluate(context);
  const BufferSymbol& buffer = memory.region.buffer();
  if (!region.is_contiguous()) {
    fail_input(memory.region.where(), "a kernel takes a contiguous region, but this one has gaps",
               {"copy it to a buffer of its own first"});
  }
  const Range bytes = region.span().scaled(buffer.type.size());
  if (!bytes.empty() && !memory.is_copied && bytes.begin % alignment != 0) {
    fail_input(memory.region.where(),
               fmt::format("this region starts at byte {} of '{}', but the device needs a multiple of {}",
                           bytes.begin, buffer.name, alignment),
               {"start it at a multiple of device.alignment bytes, or give the kernel the whole buffer and "
                "an offset"});
  }
  return bytes;
}

std::pair<Region, Region> evaluate_copy(const CopyStep& copy, Context& context) {
  Region from = copy.from.evaluate(context);
  Region to = copy.to.evaluate(context);
  const BufferSymbol& source = copy.from.buffer();
  const BufferSymbol& target = copy.to.buffer();
  if (copy.as_bytes) {
    from = bytes_of_region(copy.from, from);
    to = bytes_of_region(copy.to, to);
    if (from.count() != to.count())
      fail_input(copy.to.where(), fmt::format("the source has {}, but the target has {}",
                                              counted(from.count(), "byte"), to.count()));
  } else if (source.type != target.type) {
    fail_input(copy.to.where(),
               fmt::format("'{}' holds {}, but '{}' holds {}", source.name, source.type.name(), target.name,
                           target.type.name()),
               {"to convert the values, use 'fill' with a formula; to copy the bytes, write copy: "
                "{reinterpret: ...}"});
  }
  if (copy.has_image) {
    shape_like(from, to);
    shape_like(to, from);
  }
  if (from.shape.squeezed() != to.shape.squeezed()) {
    fail_input(copy.to.where(), fmt::format("the source has shape {}, but the target has shape {}",
                                            from.shape.to_string(), to.shape.to_string()));
  }
  if (source.id == target.id && !copy.from.is_initial() && !copy.from.is_computed() && from.overlaps(to)) {
    fail_input(copy.to.where(), "the source and the target of this copy overlap",
               {"'fill' with a formula may overlap, since it sees the values from before the step"});
  }
  return {from, to};
}

FileFormat format_to_save(const SaveStep& save, const std::filesystem::path& path) {
  const FileFormat format =
      save.format.value_or(!save.region && has_npz_extension(path) ? FileFormat::npz : format_of(path));
  if (save.region && format == FileFormat::npz)
    fail_input(save.region->where(), "an archive's arrays need names, as in save: {name: region}");
  if (!save.region && format != FileFormat::npz) {
    fail_input(save.path.where(),
               fmt::format("only an archive holds named arrays, and '{}' would not be one", path.string()),
               {"end its name in .npz, or give 'format: npz'"});
  }
  return format;
}

std::filesystem::path evaluate_table_path(const AppendStep& append, Context& context) {
  std::filesystem::path path = append.path.evaluate(context);
  if (const FileFormat format = format_of(path);
      format == FileFormat::npy || format == FileFormat::png || has_npz_extension(path)) {
    fail_input(append.path.where(),
               fmt::format("'append' writes a table, which '{}' would not seem to be", path.string()),
               {"end its name in .csv, .tsv or .txt"});
  }
  return path;
}

Tolerance evaluate_tolerance(const CheckStep::Equals& check, Context& context) {
  Tolerance tolerance{.abs = evaluate_bound(check.abs, context),
                      .rel = evaluate_bound(check.rel, context),
                      .nan_equal = check.nan_equal};
  // A bound of 2.5 ulp, as the OpenCL specification has them, admits 2 steps.
  if (check.ulp) tolerance.ulp = static_cast<uint64_t>(std::min(evaluate_bound(check.ulp, context), 0x1p63));
  if (check.norm) tolerance.norm = evaluate_bound(check.norm, context);
  return tolerance;
}

}  // namespace clpipe::core
