#include "expand/data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <variant>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "expand/data_source.hpp"

namespace clpipe::core {
namespace {

using Sources = std::vector<DataSourcePtr>;

DataTarget whole_element(const BufferSymbol& buffer, uint64_t seed) {
  return {.buffer = buffer, .seed = seed, .type = buffer.type};
}

DataTarget field_of(DataTarget target, const Field& field) {
  const Type outer = target.type;
  for (const Field* before = outer.fields().data(); before->name != field.name; ++before) {
    target.first_slot += before->type.slots().size() * before->count.value_or(1);
  }
  target.type = field.type;
  target.repeats = field.count.value_or(1);
  target.offset += field.offset;
  target.path += "." + field.name;
  return target;
}

DataTarget item_of(DataTarget array, size_t index) {
  array.repeats = 1;
  array.first_slot += index * array.slot_count();
  array.offset += index * array.type.size();
  array.path += fmt::format("[{}]", index);
  return array;
}

/// A struct is copied as if the user had named each of its fields: `b` stands for `b.pos` and `b.mass`.
void add_struct_copy(const Expression& from, Scope& scope, const DataTarget& target, Sources& sources) {
  if (!target.type.is_struct()) {
    sources.push_back(formula_source(from, scope, target));
    return;
  }
  using Form = Expression::Form;
  for (const Field& field : target.type.fields()) {
    const Expression member{
        .form = Form::member, .text = field.name, .operands = {from}, .where = from.where};
    const DataTarget inner = field_of(target, field);
    if (!field.count) add_struct_copy(member, scope, inner, sources);
    for (size_t k = 0; k < field.count.value_or(0); ++k) {
      const Expression index{.value = Number::of_long(static_cast<int64_t>(k)), .where = from.where};
      const Expression item{.form = Form::subscript, .operands = {member, index}, .where = from.where};
      add_struct_copy(item, scope, item_of(inner, k), sources);
    }
  }
}

void add_formula(const Expression& formula, Scope& scope, const DataTarget& target, Sources& sources) {
  const Expression* root =
      target.type.is_struct() && target.repeats == 1 ? root_buffer(formula, scope) : nullptr;
  const BufferSymbol source = root != nullptr ? RegionFormula(*root, scope).buffer() : BufferSymbol();
  const Type& from = source.type;
  if (!from.is_struct()) {
    sources.push_back(formula_source(formula, scope, target));
  } else if (from == target.type) {
    add_struct_copy(formula, scope, target, sources);
  } else {
    fail_input(root->where, fmt::format("'{}' holds {}, but '{}' holds {}", source.name, from.name(),
                                        target.name(), target.type.name()));
  }
}

void add_data(const DataSpec& spec, Scope& scope, const DataTarget& target, Sources& sources);

void add_fields(const DataSpec::Fields& fields, const Location& where, Scope& scope, const DataTarget& target,
                Sources& sources) {
  if (!target.type.is_struct()) {
    fail_input(where,
               fmt::format("'fields' is for structs, but '{}' holds {}", target.name(), target.type.name()));
  }
  for (size_t k = 0; k < fields.names.size(); ++k) {
    const Name& name = fields.names[k];
    const Field* field = target.type.find_field(name.text);
    if (field == nullptr) {
      std::vector<std::string> names;
      for (const Field& each : target.type.fields()) names.push_back(each.name);
      fail_input(name.where, fmt::format("{} has no field '{}'{}", target.type.name(), name.text,
                                         suggestion(name.text, names)));
    }
    for (size_t item = 0; item < target.repeats; ++item) {
      add_data(fields.data[k], scope, field_of(target.repeats > 1 ? item_of(target, item) : target, *field),
               sources);
    }
  }
}

void add_data(const DataSpec& spec, Scope& scope, const DataTarget& target, Sources& sources) {
  std::visit(
      Overloaded{
          [&](const Expression& formula) { add_formula(formula, scope, target, sources); },
          [&](const DataSpec::Fields& fields) { add_fields(fields, spec.where, scope, target, sources); },
          [&](const DataSpec::List& list) {
            sources.push_back(list_source(list, spec.where, scope, target));
          },
          [&](const DataSpec::Repeat& cycle) {
            sources.push_back(repeat_source(cycle, spec.where, scope, target));
          },
          [&](const DataSpec::Bytes& bytes) { sources.push_back(bytes_source(bytes, scope, target)); },
          [&](const DataSpec::File& file) { sources.push_back(file_source(file, scope, target)); },
          [&](const DataSpec::Python& python) { sources.push_back(python_source(python, scope, target)); },
      },
      spec.form);
}

class FieldsReader final : public DataReader {
 public:
  FieldsReader(const Sources& sources, const DataRequest& request) {
    for (const DataSourcePtr& source : sources) readers_.push_back(source->open(request));
  }

  void read(Range positions, std::byte* out) const override {
    for (const auto& reader : readers_) reader->read(positions, out);
  }
  bool is_uniform() const override {
    return std::ranges::all_of(readers_, [](const auto& reader) { return reader->is_uniform(); });
  }
  void list_files(std::vector<std::filesystem::path>& files) const override {
    for (const auto& reader : readers_) reader->list_files(files);
  }

 private:
  std::vector<std::unique_ptr<DataReader>> readers_;
};

Shape whole_elements(size_t values, const Type& type, const Location& where) {
  const size_t each = type.slots().size();
  if (values % each != 0) {
    fail_input(where, fmt::format("{} cannot fill elements of {}, which take {} each",
                                  counted(values, "value"), type.name(), each));
  }
  return {values / each};
}

Shape shape_of_list(const DataSpec::List& list, const Type& type, const Location& where) {
  std::vector<size_t> extents = list.extents;
  const size_t each = type.slots().size();
  if (each > 1 && (list.ragged || extents.size() < 2 || extents.back() != each)) {
    return whole_elements(list.values.size(), type, where);
  }
  if (each > 1) extents.pop_back();
  if (extents.size() > max_rank)
    fail_input(where, "this list is nested deeper than the four axes that memory can have");
  Shape shape;
  for (const size_t extent : extents) shape.push_back(extent);
  return shape;
}

}  // namespace

std::filesystem::path PathFormula::evaluate(Context& context) const {
  std::string text = text_.evaluate(context);
  if (text.empty() || text.find('\0') != std::string::npos) fail_input(where(), "this is not a usable path");
  const std::string& folder = text_.folder() ? text_.folder()->native() : folder_;
  // Joined as text, a path is taken apart only once; every case of a sweep does this for its kernels.
  if (folder.empty() || folder == "." || text.starts_with('/')) return text;
  return folder + (folder.ends_with('/') ? "" : "/") + text;
}

FileFormula::FileFormula(const DataSpec::File& spec, Scope& scope)
    : path_(spec.path, scope), format_(spec.format), may_be_updated_(spec.update), uses_(path_.uses()) {
  if (spec.offset) uses_.add(offset_.emplace(*spec.offset, scope).uses());
  if (spec.skip) uses_.add(skip_.emplace(*spec.skip, scope).uses());
  if (spec.count) uses_.add(count_.emplace(*spec.count, scope).uses());
  if (spec.array) uses_.add(array_.emplace(*spec.array, scope).uses());
}

FileRequest FileFormula::evaluate(Context& context) const {
  FileRequest request{.path = path_.evaluate(context), .where = path_.where()};
  request.format = format_.value_or(format_of(request.path));
  request.is_format_stated = format_.has_value();
  request.warn = std::bind_front(&Context::warn, &context, request.where);
  if (offset_) request.offset = evaluate_count(*offset_, context, "an offset");
  if (skip_) request.skip = evaluate_count(*skip_, context, "'skip'");
  if (count_) request.count = evaluate_count(*count_, context, "a count");
  if (array_) request.array = array_->evaluate(context);
  return request;
}

Data::Data(const DataSpec& spec, Scope& scope, const BufferSymbol& buffer, uint64_t seed) {
  Sources sources;
  add_data(spec, scope, whole_element(buffer, seed), sources);
  adopt(std::move(sources), buffer.type);
}

Data::Data(std::shared_ptr<const DataFile> file, std::filesystem::path path, const BufferSymbol& buffer) {
  adopt({open_file_source(std::move(file), std::move(path), whole_element(buffer, 0))}, buffer.type);
}

void Data::adopt(Sources sources, const Type& type) {
  sources_ = std::move(sources);
  for (const DataSourcePtr& source : sources_) {
    uses_.add(source->uses());
    const DataTarget& target = source->target();
    for (size_t k = 0; k < target.slot_count(); ++k) slots_.push_back(target.first_slot + k);
  }
  std::ranges::sort(slots_);
  sets_every_slot_ = slots_.size() == type.slots().size();
}

bool Data::reads_files() const {
  return std::ranges::any_of(sources_, [](const DataSourcePtr& source) { return source->file() != nullptr; });
}

bool Data::calls_python() const {
  return std::ranges::any_of(sources_,
                             [](const DataSourcePtr& source) { return source->python() != nullptr; });
}

const ElementFormula* Data::formula() const {
  return sources_.size() == 1 && !sources_[0]->target().buffer.type.is_struct() ? sources_[0]->formula()
                                                                                : nullptr;
}

const FileFormula* Data::file() const {
  return sources_.size() == 1 && sources_[0]->target().path.empty() ? sources_[0]->file() : nullptr;
}

const PythonFormula* Data::python() const {
  return sources_.size() == 1 && sources_[0]->target().path.empty() ? sources_[0]->python() : nullptr;
}

void Data::check_length(const Region& region) const {
  for (const DataSourcePtr& source : sources_) source->check_length(region);
}

std::unique_ptr<DataReader> Data::open(const DataRequest& request) const {
  check_length(request.region);
  if (sources_.size() == 1) return sources_[0]->open(request);
  return std::make_unique<FieldsReader>(sources_, request);
}

std::optional<Shape> shape_of_data(const DataSpec& spec, const Type& type, Scope& scope, Context& context) {
  if (const auto* list = std::get_if<DataSpec::List>(&spec.form))
    return shape_of_list(*list, type, spec.where);
  const auto* bytes = std::get_if<DataSpec::Bytes>(&spec.form);
  if (bytes == nullptr) return std::nullopt;
  return whole_elements(evaluate_bytes(TextFormula(bytes->text, scope), bytes->is_hex, context).size(), type,
                        spec.where);
}

}  // namespace clpipe::core
