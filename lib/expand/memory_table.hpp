#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "expand/data.hpp"
#include "expand/resolver.hpp"

namespace clpipe::core {

class Declarations;

/// The reason that an image cannot have elements of this type, or nothing if it can.
std::optional<std::string> unfit_for_image(const Type& type);

/// The `memory` of one case: types, shapes and initial data, each worked out when it is first asked for.
/// Each buffer has an id, in the pipeline's order. A family is one declaration of numbered buffers, `u[0]`,
/// `u[1]` and so on; its members get their ids once its size is known.
class MemoryTable {
 public:
  MemoryTable(Declarations& scope, Resolver& resolver);
  MemoryTable(const MemoryTable&) = delete;

  /// Until `resolve_all`, these three leave out the families that nothing has asked for.
  size_t size() const { return rows_.size(); }
  std::optional<size_t> id_of(std::string_view name) const;
  /// A buffer's id, or those of a family's members.
  std::vector<size_t> ids_of(std::string_view name) const;

  bool declares(std::string_view name) const { return ids_.contains(name) || families_.contains(name); }
  /// Looks up a buffer, a family, or a member such as `u[1]`.
  std::optional<Symbol> find(std::string_view name, const Location& asked_at);
  std::vector<std::string> names() const;
  const MemoryDecl& decl(size_t id) const { return *rows_[id].decl; }

  const BufferSymbol& symbol(size_t id, const Location& asked_at = {});
  /// The buffer's `init`. Null if it has none, and so starts with the values that mean "unwritten".
  const Data* init(size_t id);
  /// The initial contents, for a declaration that reads them.
  const std::byte* contents(size_t id);

  /// Works out every declaration that nothing has asked for yet.
  void resolve_all();
  /// After `resolve_all`: each buffer comes after those that its `init` reads.
  const std::vector<size_t>& init_order() const { return init_order_; }

 private:
  struct Family {
    Lazy work;
    std::vector<size_t> ids;
  };
  struct Row {
    const MemoryDecl* decl = nullptr;
    Name name;
    /// Which member of its family it is.
    size_t index = 0;
    Lazy symbol_work;
    Lazy init_work;
    Lazy contents_work;
    BufferSymbol symbol;
    std::shared_ptr<const DataFile> file;
    std::filesystem::path path;
    std::optional<Data> init;
    std::shared_ptr<std::byte> contents;
  };

  size_t add_row(const MemoryDecl& decl, std::string name, size_t index);
  void work_out_family(const MemoryDecl& decl, Family& family);
  void work_out_symbol(Row& row);
  void open_file(Row& row, const std::optional<Type>& type, const std::optional<Shape>& shape);
  void work_out_init(Row& row);
  void work_out_contents(Row& row);

  Declarations& scope_;
  Resolver& resolver_;
  std::deque<Row> rows_;
  std::map<std::string_view, Family, std::less<>> families_;
  std::map<std::string_view, size_t, std::less<>> ids_;
  std::vector<size_t> init_order_;
};

}  // namespace clpipe::core
