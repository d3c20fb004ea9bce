#include "expand/memory_table.hpp"

#include <fmt/core.h>

#include <string_view>
#include <variant>

#include "data/elements.hpp"
#include "data/poison.hpp"
#include "expand/declarations.hpp"
#include "expand/python_formula.hpp"
#include "memory/host_memory.hpp"

namespace clpipe::core {
namespace {

/// The declarations, and in front of them the index of a family's member.
class MemberScope final : public Scope {
 public:
  MemberScope(Declarations& outer, const MemoryDecl& decl, size_t index)
      : outer_(outer), name_(decl.index), index_(index) {}

  std::optional<Symbol> find(std::string_view name, const Location& where) override {
    if (name_ && name == name_->text) return Number::of_long(static_cast<int64_t>(index_));
    return outer_.find(name, where);
  }
  std::optional<Type> find_type(std::string_view name, const Location& where) override {
    return outer_.find_type(name, where);
  }
  Number device_fact(std::string_view name, const Location& where) override {
    return outer_.device_fact(name, where);
  }
  std::vector<std::string> names() const override {
    std::vector<std::string> all = outer_.names();
    if (name_) all.push_back(name_->text);
    return all;
  }
  void warn(const Location& where, std::string message, std::vector<std::string> notes) override {
    outer_.warn(where, std::move(message), std::move(notes));
  }
  size_t origin_of(std::string_view name) override { return outer_.origin_of(name); }
  void use_as_real(size_t origin) override { outer_.use_as_real(origin); }

 private:
  Declarations& outer_;
  const std::optional<Name>& name_;
  size_t index_;
};

void check_image(const MemoryDecl& decl, const BufferSymbol& buffer, ImageValues values) {
  const Type& type = buffer.type;
  const auto refuse = [&](std::string_view reason) {
    fail_input(decl.name.where, fmt::format("'{}' cannot be an image: {}", buffer.name, reason));
  };
  if (const std::optional<std::string> reason = unfit_for_image(type)) refuse(*reason);
  if (decl.layers && buffer.shape.rank < 2)
    refuse("with 'layers' it needs two or three axes, of which the first counts them");
  if (buffer.shape.rank > 3) refuse("an image has at most three axes");
  if (buffer.shape.count() == 0) refuse("an image cannot be empty");
  if (values == ImageValues::normalized && !is_real(type.scalar()) && size_of(type.scalar()) == 4) {
    refuse(
        fmt::format("only 8- and 16-bit integers can be normalized, so {} needs 'image: raw'", type.name()));
  }
}

}  // namespace

std::optional<std::string> unfit_for_image(const Type& type) {
  if (type.is_struct() || size_of(type.scalar()) == 8) return fmt::format("no image holds {}", type.name());
  if (type.width() == 3 || type.width() > 4)
    return fmt::format("an image has 1, 2 or 4 channels, not {}", type.width());
  return std::nullopt;
}

MemoryTable::MemoryTable(Declarations& scope, Resolver& resolver) : scope_(scope), resolver_(resolver) {
  for (const MemoryDecl& decl : scope.chosen().pipeline->memory) {
    if (!decl.family) {
      add_row(decl, decl.name.text, 0);
      continue;
    }
    Family& family = families_[decl.name.text];
    family.work = {&decl.name, [this, &decl, &family] { work_out_family(decl, family); }};
    if (decl.broken) family.work.state = Lazy::State::failed;
  }
}

size_t MemoryTable::add_row(const MemoryDecl& decl, std::string name, size_t index) {
  const size_t id = rows_.size();
  Row& row = rows_.emplace_back();
  row.decl = &decl;
  row.name = {std::move(name), decl.name.where};
  row.index = index;
  row.symbol = {.id = id, .name = row.name.text};
  row.symbol_work = {&row.name, [this, &row] { work_out_symbol(row); }};
  row.init_work = {&row.name, [this, &row] { work_out_init(row); }};
  row.contents_work = {&row.name, [this, &row] { work_out_contents(row); }};
  if (decl.broken) row.symbol_work.state = Lazy::State::failed;
  return ids_[row.name.text] = id;
}

void MemoryTable::work_out_family(const MemoryDecl& decl, Family& family) {
  constexpr uint64_t most_members = 4096;
  if (const std::string_view role = decl.index ? scope_.role_of(decl.index->text) : ""; !role.empty()) {
    fail_input(decl.index->where, fmt::format("'{}' is already declared as {}{}; give the index another name",
                                              decl.index->text, role == "memory" ? "" : "a ", role));
  }
  const uint64_t count = evaluate_count(Formula(*decl.family, scope_), scope_, "the size of a family");
  if (count > most_members)
    fail_input(decl.family->where,
               fmt::format("a family has at most {} members, not {}", most_members, count));
  for (size_t index = 0; index < count; ++index)
    family.ids.push_back(add_row(decl, fmt::format("{}[{}]", decl.name.text, index), index));
}

std::optional<Symbol> MemoryTable::find(std::string_view name, const Location& asked_at) {
  if (const auto family = families_.find(name); family != families_.end()) {
    resolver_.require(family->second.work, asked_at);
    return FamilySymbol{family->second.ids.size()};
  }
  const std::optional<size_t> id = id_of(name);
  return id ? std::optional<Symbol>(symbol(*id, asked_at)) : std::nullopt;
}

std::vector<size_t> MemoryTable::ids_of(std::string_view name) const {
  if (const auto family = families_.find(name); family != families_.end()) return family->second.ids;
  const std::optional<size_t> id = id_of(name);
  return id ? std::vector{*id} : std::vector<size_t>();
}

std::optional<size_t> MemoryTable::id_of(std::string_view name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> MemoryTable::names() const {
  std::vector<std::string> all;
  for (const MemoryDecl& decl : scope_.chosen().pipeline->memory) all.push_back(decl.name.text);
  return all;
}

const BufferSymbol& MemoryTable::symbol(size_t id, const Location& asked_at) {
  resolver_.require(rows_[id].symbol_work, asked_at);
  return rows_[id].symbol;
}

const Data* MemoryTable::init(size_t id) {
  Row& row = rows_[id];
  resolver_.require(row.init_work, {});
  return row.init ? &*row.init : nullptr;
}

const std::byte* MemoryTable::contents(size_t id) {
  resolver_.require(rows_[id].contents_work, {});
  return rows_[id].contents.get();
}

void MemoryTable::resolve_all() {
  Diagnostics& diagnostics = scope_.diagnostics();
  for (const MemoryDecl& decl : scope_.chosen().pipeline->memory) {
    if (decl.family) diagnostics.attempt([&] { find(decl.name.text, {}); });
    // The members of a family share their mistakes, so one message is enough.
    diagnostics.attempt([&] {
      for (const size_t id : ids_of(decl.name.text)) init(id);
    });
  }
}

void MemoryTable::open_file(Row& row, const std::optional<Type>& type, const std::optional<Shape>& shape) {
  const MemoryDecl& decl = *row.decl;
  MemberScope names(scope_, decl, row.index);
  const auto& inputs = scope_.chosen().inputs;
  if (const auto supplied = inputs.find(row.name.text); supplied != inputs.end()) {
    row.file = supplied->second({.type = type, .shape = shape, .where = decl.name.where});
  } else if (const auto* file = decl.init ? std::get_if<DataSpec::File>(&decl.init->form) : nullptr) {
    FileRequest request = FileFormula(*file, names).evaluate(scope_);
    request.type = type;
    request.shape = shape;
    row.file = open_data_file(request);
    row.path = request.path;
  } else if (const auto* python = decl.init ? std::get_if<DataSpec::Python>(&decl.init->form) : nullptr) {
    // Otherwise the call waits until the memory is initialised, when its arguments are at hand.
    if (!type || !shape)
      row.file = PythonFormula(*python, names, row.name.text, scope_.seed())
                     .open(scope_, {.type = type, .shape = shape});
  }
}

void MemoryTable::work_out_symbol(Row& row) {
  const MemoryDecl& decl = *row.decl;
  MemberScope names(scope_, decl, row.index);
  std::optional<Type> type;
  std::optional<Shape> shape;
  if (decl.type) type = scope_.type_named(*decl.type);
  if (!decl.shape.empty()) {
    Shape extents;
    for (const Expression& extent : decl.shape) {
      extents.push_back(evaluate_count(Formula(extent, names), scope_, "an extent"));
    }
    if (!extents.checked_bytes(type ? type->size() : 1)) {
      fail_input(decl.shape.front().where.through(decl.shape.back().where),
                 fmt::format("the size of '{}' overflows: shape {} is more than 2^63 bytes", decl.name.text,
                             extents.to_string()));
    }
    shape = extents;
  }
  if (!type || !shape) open_file(row, type, shape);
  if (row.file) {
    type = row.file->type();
    shape = row.file->shape();
  }
  if (!type) fail_input(decl.name.where, fmt::format("'{}' needs a 'type'", decl.name.text));
  if (!shape && decl.init) shape = shape_of_data(*decl.init, *type, names, scope_);
  if (!shape) {
    fail_input(
        decl.name.where, fmt::format("'{}' needs a 'shape'", decl.name.text),
        {"only a list, {text: ...}, {hex: ...}, {file: PATH} or {python: ...} gives memory its shape"});
  }
  row.symbol.type = *type;
  row.symbol.shape = *shape;
  if (decl.image) check_image(decl, row.symbol, *decl.image);
}

void MemoryTable::work_out_init(Row& row) {
  const BufferSymbol& buffer = symbol(row.symbol.id);
  if (!row.file) open_file(row, buffer.type, buffer.shape);
  if (row.file) {
    row.init.emplace(row.file, row.path, buffer);
  } else if (row.decl->init) {
    MemberScope names(scope_, *row.decl, row.index);
    const Data& data = row.init.emplace(*row.decl->init, names, buffer, scope_.seed());
    data.check_length(Region::whole(buffer.shape));
    for (const BufferRef read : data.uses().buffers)
      resolver_.require(rows_[read.id].init_work, row.decl->init->where);
  }
  init_order_.push_back(buffer.id);
}

void MemoryTable::work_out_contents(Row& row) {
  const Data* data = init(row.symbol.id);
  if (data == nullptr) {
    fail_input(row.decl->name.where,
               fmt::format("a declaration reads '{}', which has no 'init'", row.symbol.name));
  }
  // What it reads is made first, on this thread, so that the threads below find it done.
  for (const BufferRef read : data->uses().buffers) contents(read.id);
  const size_t size = row.symbol.type.size();
  const size_t count = row.symbol.shape.count();
  row.contents = allocate_host_memory(count * size);
  if (!data->sets_every_slot()) {
    tile(Poison().element(row.symbol.type, row.symbol.id), {row.contents.get(), count * size});
  }
  const auto reader = data->open({scope_, Region::whole(row.symbol.shape)});
  for_each_share({0, count}, size,
                 [&](Range share) { reader->read(share, row.contents.get() + share.begin * size); });
}

}  // namespace clpipe::core
