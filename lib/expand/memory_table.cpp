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

void check_image(const MemoryDecl& decl, const BufferSymbol& buffer, ImageValues values) {
  const Type& type = buffer.type;
  const auto refuse = [&](std::string_view reason) {
    fail_input(decl.name.where, fmt::format("'{}' cannot be an image: {}", buffer.name, reason));
  };
  if (type.is_struct() || size_of(type.scalar()) == 8) refuse(fmt::format("no image holds {}", type.name()));
  if (type.width() == 3 || type.width() > 4)
    refuse(fmt::format("an image has 1, 2 or 4 channels, not {}", type.width()));
  if (buffer.shape.rank > 3) refuse("an image has at most three axes");
  if (buffer.shape.count() == 0) refuse("an image cannot be empty");
  if (values == ImageValues::normalized && !is_real(type.scalar()) && size_of(type.scalar()) == 4) {
    refuse(
        fmt::format("only 8- and 16-bit integers can be normalized, so {} needs 'image: raw'", type.name()));
  }
}

}  // namespace

MemoryTable::MemoryTable(Declarations& scope, Resolver& resolver)
    : scope_(scope), resolver_(resolver), rows_(scope.chosen().pipeline->memory.size()) {
  for (size_t id = 0; id < rows_.size(); ++id) {
    Row& row = rows_[id];
    row.decl = &scope.chosen().pipeline->memory[id];
    const Name* name = &row.decl->name;
    row.symbol = {.id = id, .name = name->text};
    row.symbol_work = {name, [this, &row] { work_out_symbol(row); }};
    row.init_work = {name, [this, &row] { work_out_init(row); }};
    row.contents_work = {name, [this, &row] { work_out_contents(row); }};
    if (row.decl->broken) row.symbol_work.state = Lazy::State::failed;
    ids_[name->text] = id;
  }
}

std::optional<size_t> MemoryTable::id_of(std::string_view name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> MemoryTable::names() const {
  std::vector<std::string> all;
  all.reserve(rows_.size());
  for (const Row& row : rows_) all.push_back(row.symbol.name);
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
  for (size_t id = 0; id < rows_.size(); ++id) scope_.diagnostics().attempt([&] { init(id); });
}

void MemoryTable::open_file(Row& row, const std::optional<Type>& type, const std::optional<Shape>& shape) {
  const MemoryDecl& decl = *row.decl;
  const auto& inputs = scope_.chosen().inputs;
  if (const auto supplied = inputs.find(decl.name.text); supplied != inputs.end()) {
    row.file = supplied->second({.type = type, .shape = shape, .where = decl.name.where});
  } else if (const auto* file = decl.init ? std::get_if<DataSpec::File>(&decl.init->form) : nullptr) {
    FileRequest request = FileFormula(*file, scope_).evaluate(scope_);
    request.type = type;
    request.shape = shape;
    row.file = open_data_file(request);
    row.path = request.path;
  } else if (const auto* python = decl.init ? std::get_if<DataSpec::Python>(&decl.init->form) : nullptr) {
    // Otherwise the call waits until the memory is initialised, when its arguments are at hand.
    if (!type || !shape)
      row.file = PythonFormula(*python, scope_, decl.name.text, scope_.seed())
                     .open(scope_, {.type = type, .shape = shape});
  }
}

void MemoryTable::work_out_symbol(Row& row) {
  const MemoryDecl& decl = *row.decl;
  std::optional<Type> type;
  std::optional<Shape> shape;
  if (decl.type) type = scope_.type_named(*decl.type);
  if (!decl.shape.empty()) {
    Shape extents;
    for (const Expression& extent : decl.shape) {
      extents.push_back(evaluate_count(Formula(extent, scope_), scope_, "an extent"));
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
  if (!shape && decl.init) shape = shape_of_data(*decl.init, *type, scope_, scope_);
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
    const Data& data = row.init.emplace(*row.decl->init, scope_, buffer, scope_.seed());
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
