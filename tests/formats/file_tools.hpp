#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "data/convert.hpp"
#include "formats/data_file.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {

using Bytes = std::vector<std::byte>;

inline Type type_named(std::string_view name) { return Type::builtin(name).value(); }

/// The file's bytes for `elements`, which are handed over `chunk` at a time.
inline std::string encoded(const std::string& name, const Type& type, const Shape& shape,
                           const Bytes& elements, size_t chunk = 1000) {
  std::string file;
  const auto produce = [&](ChunkSink sink) {
    for (size_t at = 0; at < elements.size(); at += chunk * type.size()) {
      sink(std::span(elements).subspan(at, std::min(chunk * type.size(), elements.size() - at)));
    }
  };
  encode_data_file(name, format_of(name), type, shape, produce, [&](std::span<const std::byte> bytes) {
    file.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  return file;
}

inline Bytes elements_of(const DataFile& file) {
  Bytes elements(file.shape().count() * file.type().size(), std::byte{0xee});
  file.read({0, file.shape().count()}, elements.data());
  return elements;
}

/// `float2 [1]: 3 4`, or the error as `line:column: message` with the file's folder left out.
inline std::string read_back(const std::string& name, std::string_view bytes, FileRequest request = {}) {
  const Scratch scratch;
  request.path = scratch.write(name, bytes);
  request.format = format_of(name);
  try {
    const auto file = open_data_file(request);
    const Bytes elements = elements_of(*file);
    std::string text = file->type().name() + " " + file->shape().to_string() + ":";
    for (size_t at = 0; at < elements.size(); at += file->type().size()) {
      for (const Slot& slot : file->type().slots()) {
        text += " " + to_string(load_value(slot.scalar, &elements[at + slot.offset]), slot.scalar);
      }
    }
    return text;
  } catch (const Error& error) {
    if (error.fault() != Fault::input) throw;
    const Location& where = error.diagnostic().where;
    std::string text = error.what();
    if (where.file) return std::to_string(where.line()) + ":" + std::to_string(where.column()) + ": " + text;
    return text.erase(text.find(scratch.path().string()), scratch.path().string().size() + 1);
  }
}

}  // namespace clpipe::core
