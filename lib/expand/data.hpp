#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/convert.hpp"
#include "expr/formula.hpp"
#include "pipeline/model.hpp"

namespace clpipe::core {

/// A PathSpec, compiled.
class PathFormula {
 public:
  PathFormula(const PathSpec& spec, Scope& scope) : text_(spec.text, scope), folder_(spec.folder.native()) {}

  const Uses& uses() const { return text_.uses(); }
  const Location& where() const { return text_.where(); }
  std::filesystem::path evaluate(Context& context) const;

 private:
  TextFormula text_;
  std::string folder_;
};

/// A `{file: ...}`, compiled.
class FileFormula {
 public:
  FileFormula(const DataSpec::File& spec, Scope& scope);

  const Uses& uses() const { return uses_; }
  bool may_be_updated() const { return may_be_updated_; }
  /// With no type or shape.
  FileRequest evaluate(Context& context) const;

 private:
  PathFormula path_;
  std::optional<FileFormat> format_;
  bool may_be_updated_;
  std::optional<Formula> offset_;
  std::optional<Formula> count_;
  std::optional<Formula> skip_;
  std::optional<TextFormula> array_;
  Uses uses_;
};

/// One use of Data.
struct DataRequest {
  Context& context;
  Region region;
  /// Which `fill` of the buffer this is.
  uint64_t draw = 0;
  Purpose purpose = Purpose::memory;
};

/// The values that Data gives to one region.
class DataReader {
 public:
  virtual ~DataReader() = default;

  /// Sets the region's elements at `positions`, packed, in device layout; a slot that the Data leaves out is
  /// left as it is. Several threads may call this at once.
  virtual void read(Range positions, std::byte* out) const = 0;
  /// Whether all elements are the same.
  virtual bool is_uniform() const { return false; }
  /// Adds the files that it reads.
  virtual void list_files(std::vector<std::filesystem::path>& /*files*/) const {}
};

class DataSource;
class PythonFormula;

/// What `init`, `with` or `equals` holds, compiled for one buffer. The DataSpec must outlive it.
class Data {
 public:
  Data(const DataSpec& spec, Scope& scope, const BufferSymbol& buffer, uint64_t seed);
  /// A file that is already open with the buffer's type and shape. `path` is empty for supplied data.
  Data(std::shared_ptr<const DataFile> file, std::filesystem::path path, const BufferSymbol& buffer);

  const Uses& uses() const { return uses_; }
  /// The indices of the slots that it sets.
  const std::vector<size_t>& slots() const { return slots_; }
  bool sets_every_slot() const { return sets_every_slot_; }
  bool reads_files() const;
  bool calls_python() const;
  /// Each is set if the Data is that and nothing more.
  const ElementFormula* formula() const;
  const FileFormula* file() const;
  const PythonFormula* python() const;

  /// Finds data of the wrong length, as far as that can be done without evaluating anything.
  void check_length(const Region& region) const;
  /// The reader must not outlive this or the request's context.
  std::unique_ptr<DataReader> open(const DataRequest& request) const;

 private:
  void adopt(std::vector<std::shared_ptr<const DataSource>> sources, const Type& type);

  std::vector<std::shared_ptr<const DataSource>> sources_;
  Uses uses_;
  std::vector<size_t> slots_;
  bool sets_every_slot_ = true;
};

/// The shape that a list, text or hex gives to memory that declares none; empty for the other forms.
std::optional<Shape> shape_of_data(const DataSpec& spec, const Type& type, Scope& scope, Context& context);

}  // namespace clpipe::core
