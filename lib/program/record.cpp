#include "program/record.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace clpipe::core {
namespace {

/// Moves values to bytes, or back. One list of members serves both ways, so the two cannot differ.
/// The byte order is the host's, as is that of the binaries.
class RecordCoder {
 public:
  RecordCoder() = default;
  explicit RecordCoder(std::string_view input) : is_reading_(true), input_(input) {}

  std::string take_output() { return std::move(output_); }
  bool read_it_all() const { return !ran_out_ && input_.empty(); }

  template <class... Values>
  void code(Values&... values) {
    (code_one(values), ...);
  }

 private:
  void code_bytes(void* data, size_t size) {
    if (!is_reading_) {
      output_.append(static_cast<const char*>(data), size);
    } else if (size > input_.size()) {
      ran_out_ = true;
    } else {
      std::memcpy(data, input_.data(), size);
      input_.remove_prefix(size);
    }
  }

  template <class List>
  void code_length(List& list) {
    uint64_t length = list.size();
    code(length);
    ran_out_ = ran_out_ || (is_reading_ && length > input_.size());
    if (is_reading_ && !ran_out_) list.resize(length);
  }

  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  void code_one(Value& value) {
    code_bytes(&value, sizeof value);
  }

  void code_one(std::string& text) {
    code_length(text);
    code_bytes(text.data(), text.size());
  }

  template <class Item>
  void code_one(std::vector<Item>& items) {
    code_length(items);
    for (Item& item : items) code(item);
  }

  void code_one(Parameter& parameter) {
    std::string type = parameter.type ? parameter.type->name() : "";
    code(parameter.name, parameter.form, parameter.type_name, type, parameter.size, parameter.access,
         parameter.is_restrict, parameter.is_atomic, parameter.image_rank);
    parameter.type = Type::builtin(type);
  }

  void code_one(Signature& signature) {
    auto local = signature.required_local.value_or(std::array<size_t, 3>{});
    code(signature.name, signature.parameters, local);
    if (local[0] != 0) signature.required_local = local;
  }

  void code_one(ProgramRecord& record) { code(record.signatures, record.log, record.binary); }

  bool is_reading_ = false;
  bool ran_out_ = false;
  std::string_view input_;
  std::string output_;
};

template <class Value>
std::string encoded(Value& value) {
  RecordCoder coder;
  coder.code(value);
  return coder.take_output();
}

template <class Value>
std::optional<Value> decoded(std::string_view bytes) {
  RecordCoder coder(bytes);
  Value value;
  coder.code(value);
  return coder.read_it_all() ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace

std::string encode_record(ProgramRecord record) { return encoded(record); }
std::optional<ProgramRecord> decode_record(std::string_view bytes) { return decoded<ProgramRecord>(bytes); }

std::string encode_numbers(std::vector<uint64_t> numbers) { return encoded(numbers); }
std::optional<std::vector<uint64_t>> decode_numbers(std::string_view bytes) {
  return decoded<std::vector<uint64_t>>(bytes);
}

}  // namespace clpipe::core
