#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "base/diagnostic.hpp"

namespace clpipe::core {

// Values as bytes, for messages to workers and for the program cache. The form is exact and cheap, but only
// the same build of clpipe can read it. It covers trivially copyable values, standard containers, and any
// struct for which a function `fields(visit, value)` calls `visit(name, member)` on each member.

template <class T, template <class...> class Template>
constexpr bool is_instance_of = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_instance_of<Template<Arguments...>, Template> = true;

template <class T>
constexpr bool is_optional = is_instance_of<T, std::optional>;
template <class T>
constexpr bool is_pair = is_instance_of<T, std::pair>;

/// The bytes of an empty optional are not all set, so it is never copied as it lies.
template <class T>
constexpr bool is_plain_bytes = std::is_trivially_copyable_v<T> && !is_optional<T>;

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
    if constexpr (is_plain_bytes<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (is_optional<T>) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (is_pair<T>) {
      put(value.first);
      put(value.second);
    } else if constexpr (is_instance_of<T, std::variant>) {
      put(value.index());
      std::visit([this](const auto& held) { this->put(held); }, value);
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
    if constexpr (is_plain_bytes<T>) {
      std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
    } else if constexpr (is_optional<T>) {
      if (next<bool>()) get(value.emplace(typename T::value_type{}));
    } else if constexpr (is_pair<T>) {
      get(value.first);
      get(value.second);
    } else if constexpr (is_instance_of<T, std::variant>) {
      get_alternative(value, next<size_t>());
    } else if constexpr (requires { typename T::key_type; }) {
      for (size_t left = next_count(); left > 0; --left) value.insert(next<typename T::key_type>());
    } else if constexpr (requires { value.resize(0); }) {
      value.resize(next_count());
      for (auto& each : value) get(each);
    } else {
      fields(*this, value);
    }
  }
  void get(std::string& text) { text = take(next_count()); }

  template <class... Alternatives>
  void get_alternative(std::variant<Alternatives...>& value, size_t index) {
    ((index-- == 0 ? get(value.template emplace<Alternatives>()) : void()), ...);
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

/// Bytes that end too soon give nothing.
template <class T>
std::optional<T> try_unpack(std::string_view bytes) {
  try {
    return bytes.empty() ? std::nullopt : std::optional(unpack<T>(bytes));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace clpipe::core
