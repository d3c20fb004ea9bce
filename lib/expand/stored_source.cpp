// Data that comes ready made: text, hex, files and the results of Python functions.

#include <fmt/core.h>

#include <charconv>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "expand/data_source.hpp"
#include "expand/python_formula.hpp"

namespace clpipe::core {
namespace {

class BytesReader final : public DataReader {
 public:
  BytesReader(std::string bytes, const DataTarget& target) : bytes_(std::move(bytes)), target_(target) {}

  void read(Range positions, std::byte* out) const override {
    size_t next = positions.begin * target_.slot_count();
    for (size_t k = 0; k < positions.size(); ++k, out += target_.buffer.type.size()) {
      for (const Slot& slot : target_.slots()) out[slot.offset] = static_cast<std::byte>(bytes_[next++]);
    }
  }

 private:
  std::string bytes_;
  const DataTarget& target_;
};

class BytesSource final : public DataSource {
 public:
  BytesSource(const DataSpec::Bytes& spec, Scope& scope, DataTarget target)
      : DataSource(std::move(target)), text_(spec.text, scope), is_hex_(spec.is_hex) {
    uses_ = text_.uses();
    if (target_.type.is_struct() || size_of(target_.type.scalar()) != 1) {
      fail_input(text_.where(), fmt::format("'{}' gives bytes, for char or uchar, but '{}' holds {}",
                                            is_hex_ ? "hex" : "text", target_.name(), target_.type.name()));
    }
  }

  std::unique_ptr<DataReader> open(const DataRequest& request) const override {
    std::string bytes = evaluate_bytes(text_, is_hex_, request.context);
    const size_t wanted = request.region.count() * target_.slot_count();
    if (bytes.size() != wanted) {
      fail_input(text_.where(), fmt::format("this is {}, but '{}' takes {} here",
                                            counted(bytes.size(), "byte"), target_.name(), wanted));
    }
    return std::make_unique<BytesReader>(std::move(bytes), target_);
  }

 private:
  TextFormula text_;
  bool is_hex_;
};

class FileReader final : public DataReader {
 public:
  FileReader(std::shared_ptr<const DataFile> file, std::filesystem::path path, const DataTarget& target)
      : file_(std::move(file)), path_(std::move(path)), target_(target) {}

  void read(Range positions, std::byte* out) const override {
    if (target_.path.empty()) {
      file_->read(positions, out);
      return;
    }
    const size_t size = target_.type.size() * target_.repeats;
    std::vector<std::byte> field(positions.size() * size);
    file_->read(positions.scaled(target_.repeats), field.data());
    for (size_t k = 0; k < positions.size(); ++k) {
      std::memcpy(out + k * target_.buffer.type.size() + target_.offset, &field[k * size], size);
    }
  }

  void list_files(std::vector<std::filesystem::path>& files) const override {
    if (!path_.empty()) files.push_back(path_);
  }

 private:
  std::shared_ptr<const DataFile> file_;
  std::filesystem::path path_;
  const DataTarget& target_;
};

/// The shape of the array that fills `target` throughout a region.
Shape stored_shape(const Region& region, const DataTarget& target) {
  Shape shape = region.shape;
  if (shape.rank == 0 || (target.repeats > 1 && shape.rank == max_rank)) shape = {shape.count()};
  if (target.repeats > 1) shape.push_back(target.repeats);
  return shape;
}

class FileSource final : public DataSource {
 public:
  FileSource(const DataSpec::File& spec, Scope& scope, DataTarget target)
      : DataSource(std::move(target)), file_(spec, scope) {
    uses_ = file_.uses();
  }

  const FileFormula* file() const override { return &file_; }

  std::unique_ptr<DataReader> open(const DataRequest& request) const override {
    FileRequest wanted = file_.evaluate(request.context);
    wanted.path = request.context.file_to_read(std::move(wanted.path));
    std::error_code failure;
    if (request.purpose == Purpose::expected && target_.path.empty() && file_.may_be_updated() &&
        !wanted.array && !std::filesystem::exists(wanted.path, failure) && !failure) {
      fail_input(wanted.where, fmt::format("there is no file '{}' to compare with", wanted.path.string()),
                 {"to write it from the results, run with --update"});
    }
    wanted.type = target_.type;
    wanted.shape = stored_shape(request.region, target_);
    return std::make_unique<FileReader>(open_data_file(wanted), wanted.path, target_);
  }

 private:
  FileFormula file_;
};

class PythonSource final : public DataSource {
 public:
  PythonSource(const DataSpec::Python& spec, Scope& scope, DataTarget target)
      : DataSource(std::move(target)), python_(spec, scope, target_.name(), target_.seed) {
    uses_ = python_.uses();
  }

  const PythonFormula* python() const override { return &python_; }

  std::unique_ptr<DataReader> open(const DataRequest& request) const override {
    const FileRequest wanted{.type = target_.type, .shape = stored_shape(request.region, target_)};
    return std::make_unique<FileReader>(python_.open(request.context, wanted), "", target_);
  }

 private:
  PythonFormula python_;
};

class OpenFileSource final : public DataSource {
 public:
  OpenFileSource(std::shared_ptr<const DataFile> file, std::filesystem::path path, DataTarget target)
      : DataSource(std::move(target)), file_(std::move(file)), path_(std::move(path)) {}

  std::unique_ptr<DataReader> open(const DataRequest& /*request*/) const override {
    return std::make_unique<FileReader>(file_, path_, target_);
  }

 private:
  std::shared_ptr<const DataFile> file_;
  std::filesystem::path path_;
};

}  // namespace

std::string evaluate_bytes(const TextFormula& text, bool is_hex, Context& context) {
  std::string digits = text.evaluate(context);
  if (!is_hex) return digits;
  std::erase_if(digits,
                [](char c) { return std::string_view(" \t\r\n_").find(c) != std::string_view::npos; });
  if (digits.starts_with("0x")) digits.erase(0, 2);
  if (digits.size() % 2 != 0 || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
    fail_input(text.where(), "'hex' takes two of the digits 0 to 9 and a to f for each byte");
  }
  std::string bytes;
  for (const char* pair = digits.data(); pair < digits.data() + digits.size(); pair += 2) {
    uint8_t byte = 0;
    std::from_chars(pair, pair + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

DataSourcePtr bytes_source(const DataSpec::Bytes& bytes, Scope& scope, DataTarget target) {
  return std::make_shared<BytesSource>(bytes, scope, std::move(target));
}

DataSourcePtr file_source(const DataSpec::File& file, Scope& scope, DataTarget target) {
  return std::make_shared<FileSource>(file, scope, std::move(target));
}

DataSourcePtr python_source(const DataSpec::Python& python, Scope& scope, DataTarget target) {
  return std::make_shared<PythonSource>(python, scope, std::move(target));
}

DataSourcePtr open_file_source(std::shared_ptr<const DataFile> file, std::filesystem::path path,
                               DataTarget target) {
  return std::make_shared<OpenFileSource>(std::move(file), std::move(path), std::move(target));
}

}  // namespace clpipe::core
