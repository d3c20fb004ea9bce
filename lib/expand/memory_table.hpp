#pragma once

#include <cstddef>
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

/// The `memory` of one case: types, shapes and initial data, each worked out when it is first asked for.
/// A buffer's id is its place in the pipeline.
class MemoryTable {
 public:
  MemoryTable(Declarations& scope, Resolver& resolver);
  MemoryTable(const MemoryTable&) = delete;

  size_t size() const { return rows_.size(); }
  std::optional<size_t> id_of(std::string_view name) const;
  std::vector<std::string> names() const;
  const MemoryDecl& decl(size_t id) const { return *rows_[id].decl; }

  const BufferSymbol& symbol(size_t id, const Location& asked_at = {});
  /// Null for memory that starts as poison.
  const Data* init(size_t id);
  /// The initial contents, for a declaration that reads them.
  const std::byte* contents(size_t id);

  void resolve_all();
  /// After `resolve_all`: each buffer comes after those that its `init` reads.
  const std::vector<size_t>& init_order() const { return init_order_; }

 private:
  struct Row {
    const MemoryDecl* decl = nullptr;
    Lazy symbol_work;
    Lazy init_work;
    Lazy contents_work;
    BufferSymbol symbol;
    std::shared_ptr<const DataFile> file;
    std::filesystem::path path;
    std::optional<Data> init;
    std::shared_ptr<std::byte> contents;
  };

  void work_out_symbol(Row& row);
  void open_file(Row& row, const std::optional<Type>& type, const std::optional<Shape>& shape);
  void work_out_init(Row& row);
  void work_out_contents(Row& row);

  Declarations& scope_;
  Resolver& resolver_;
  std::vector<Row> rows_;
  std::map<std::string_view, size_t, std::less<>> ids_;
  std::vector<size_t> init_order_;
};

}  // namespace clpipe::core
