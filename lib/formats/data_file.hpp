#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "base/source.hpp"
#include "data/region.hpp"
#include "data/type.hpp"

namespace clpipe::core {

enum class FileFormat : uint8_t { npy, table, png, raw, npz };

/// The format that the path's extension names, in any letter case. An unknown extension means raw. So does
/// `.npz`, since only some uses of such a file mean an archive: see `names_archive` and `has_npz_extension`.
FileFormat format_of(const std::filesystem::path& path);
bool has_npz_extension(const std::filesystem::path& path);

/// Which data file to read, and what is already known of its contents.
struct FileRequest {
  std::filesystem::path path;
  FileFormat format = FileFormat::raw;
  /// What to convert the values to. Without it, the file's own type; a raw file or a table has none.
  std::optional<Type> type;
  /// The elements that the file must hold, if that is known: in this shape, or flat.
  std::optional<Shape> shape;
  /// A part of a raw file, in bytes and elements. `count` also takes a part of a table.
  std::optional<uint64_t> offset;
  std::optional<uint64_t> count;
  /// The numbers of a table to pass over.
  std::optional<uint64_t> skip;
  /// Where the pipeline names the file.
  Location where;
  /// The user named `format`. Otherwise it is a guess from the extension, and `raw` is checked.
  bool is_format_stated = false;
  /// Takes a warning's message and notes. It is called only while the file is being opened, and may be empty.
  std::function<void(std::string, std::vector<std::string>)> warn;
  /// Which array of a .npz archive.
  std::optional<std::string> array;
  /// What messages call the data, if not by its path: `the result of 'reference:blur'`.
  std::string label;
  /// A flat `shape` takes an array of any shape that has as many elements.
  bool may_flatten = false;
};

/// Whether the request is for an array of a .npz archive. It may look at the start of the file.
bool names_archive(const FileRequest& request);

/// An open data file, seen as an array of elements. Whatever is wrong with the file is an input error that
/// names it.
class DataFile {
 public:
  virtual ~DataFile() = default;

  virtual const Type& type() const = 0;
  /// The requested shape, else the file's own, of rank 1 to 4 and without the axis of lanes.
  virtual const Shape& shape() const = 0;
  /// Gives the elements at `positions` in device layout, with zeroes for padding. Values must fit.
  /// Several threads may call this at once.
  virtual void read(Range positions, std::byte* out) const = 0;

  std::vector<std::byte> read_all() const {
    std::vector<std::byte> elements(shape().count() * type().size());
    if (!elements.empty()) read({0, shape().count()}, elements.data());
    return elements;
  }
};

/// Opens a file for reading. Its header is checked against its length before anything is allocated.
std::unique_ptr<DataFile> open_data_file(const FileRequest& request);

/// The bytes of a .npy file, in memory.
struct NpyBytes {
  std::shared_ptr<const std::byte> data;
  size_t size = 0;
};

/// Opens those bytes as `open_data_file` would a file of them. The request has a `label` in place of a path.
std::unique_ptr<DataFile> open_npy_bytes(const FileRequest& request, const NpyBytes& bytes);

/// What separates the cells of a table that is written to `path`.
char table_separator_for(const std::filesystem::path& path);

/// Takes consecutive chunks of whole elements in device layout.
using ChunkSink = FunctionRef<void(std::span<const std::byte>)>;

/// Encodes elements, which `produce` gives to its argument in order, and gives the file's bytes to `out`.
/// The same elements always make the same bytes: padding is written as zeroes. `path` serves for messages
/// and to choose a table's separator. Data that the format cannot hold is an input error with no place,
/// thrown before `produce` is called.
void encode_data_file(const std::filesystem::path& path, FileFormat format, const Type& type,
                      const Shape& shape, FunctionRef<void(ChunkSink)> produce, ChunkSink out);

}  // namespace clpipe::core
