#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "result/fields.hpp"

namespace clpipe::core {

// The form in which values pass between two processes of one executable: anything that has `fields`, and
// numbers, strings and standard containers of those. It is exact, and far cheaper than JSON.

class Packer {
 public:
  static constexpr bool is_wire = true;

  explicit Packer(std::string& bytes) : bytes_(bytes) {}

  template <class T>
  void operator()(const char* /*name*/, const T& value) {
    put(value);
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (is_optional<T>) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (is_pair<T>) {
      put(value.first);
      put(value.second);
    } else if constexpr (requires { value.size(); }) {
      put(value.size());
      for (const auto& each : value) put(each);
    } else {
      fields(*this, const_cast<T&>(value));
    }
  }
  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }
  void put(const Number& number) { put(std::pair(number.kind, number.bits)); }
  void put(const CaseResult::Value& value) {
    put(std::holds_alternative<Number>(value));
    std::visit([this](const auto& held) { this->put(held); }, value);
  }

 private:
  std::string& bytes_;
};

class Unpacker {
 public:
  static constexpr bool is_wire = true;

  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  void operator()(const char* /*name*/, T& value) {
    get(value);
  }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  template <class T>
  void get(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else if constexpr (is_optional<T>) {
      if (next<bool>()) get(value.emplace());
    } else if constexpr (is_pair<T>) {
      get(value.first);
      get(value.second);
    } else if constexpr (requires { typename T::key_type; }) {
      for (size_t left = next_count(); left > 0; --left) value.insert(next<typename T::key_type>());
    } else if constexpr (requires { value.size(); }) {
      [[maybe_unused]] const size_t count = next_count();
      if constexpr (requires { value.resize(count); }) value.resize(count);
      for (auto& each : value) get(each);
    } else {
      fields(*this, value);
    }
  }
  void get(std::string& text) { text = take(next_count()); }
  void get(Number& number) { number = {next<Kind>(), next<uint64_t>()}; }
  void get(CaseResult::Value& value) {
    value = next<bool>() ? CaseResult::Value(next<Number>()) : CaseResult::Value(next<std::string>());
  }

  void require(size_t bytes) const {
    if (bytes > rest_.size()) fail_run({}, "a message between clpipe and its worker is damaged");
  }
  size_t next_count() {
    const auto count = next<size_t>();
    require(count);
    return count;
  }
  std::string_view take(size_t bytes) {
    require(bytes);
    return std::exchange(rest_, rest_.substr(bytes)).substr(0, bytes);
  }

  std::string_view rest_;
};

template <class T>
std::string pack(const T& value) {
  std::string bytes;
  Packer(bytes).put(value);
  return bytes;
}

/// Bytes that end too soon are a run error.
template <class T>
T unpack(std::string_view bytes) {
  return Unpacker(bytes).next<T>();
}

}  // namespace clpipe::core
