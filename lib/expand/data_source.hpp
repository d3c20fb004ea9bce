#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "expand/data.hpp"

namespace clpipe::core {

/// The part of each element that one form of data sets: all of it, or one field.
struct DataTarget {
  BufferSymbol buffer;
  uint64_t seed = 0;
  /// The field's type, and how many of them there are if it is an array.
  Type type;
  size_t repeats = 1;
  size_t offset = 0;
  size_t first_slot = 0;
  /// `.pos`, or empty for the whole element.
  std::string path;

  size_t slot_count() const { return type.slots().size() * repeats; }
  std::span<const Slot> slots() const {
    return std::span(buffer.type.slots()).subspan(first_slot, slot_count());
  }
  std::string name() const { return buffer.name + path; }
};

/// One form of data, compiled.
class DataSource {
 public:
  explicit DataSource(DataTarget target) : target_(std::move(target)) {}
  virtual ~DataSource() = default;

  const DataTarget& target() const { return target_; }
  const Uses& uses() const { return uses_; }
  virtual const ElementFormula* formula() const { return nullptr; }
  virtual const FileFormula* file() const { return nullptr; }
  virtual const PythonFormula* python() const { return nullptr; }
  virtual void check_length(const Region& /*region*/) const {}
  virtual std::unique_ptr<DataReader> open(const DataRequest& request) const = 0;

 protected:
  DataTarget target_;
  Uses uses_;
};

using DataSourcePtr = std::shared_ptr<const DataSource>;

DataSourcePtr formula_source(const Expression& formula, Scope& scope, DataTarget target);
DataSourcePtr repeat_source(const DataSpec::Repeat& repeat, const Location& where, Scope& scope,
                            DataTarget target);
DataSourcePtr list_source(const DataSpec::List& list, const Location& where, Scope& scope, DataTarget target);
DataSourcePtr bytes_source(const DataSpec::Bytes& bytes, Scope& scope, DataTarget target);
DataSourcePtr file_source(const DataSpec::File& file, Scope& scope, DataTarget target);
DataSourcePtr python_source(const DataSpec::Python& python, Scope& scope, DataTarget target);
DataSourcePtr open_file_source(std::shared_ptr<const DataFile> file, std::filesystem::path path,
                               DataTarget target);

/// The bytes that a `text` or `hex` spells.
std::string evaluate_bytes(const TextFormula& text, bool is_hex, Context& context);

}  // namespace clpipe::core
