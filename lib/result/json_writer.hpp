#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "result/fields.hpp"

namespace clpipe::core {

/// Appends JSON to a string, without building a tree. It takes anything that has `fields`. A list of pairs
/// is an object, an empty optional member is left out, and a stray byte in text becomes U+FFFD.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& text) : text_(text) {}

  /// A member of the object that is open. Its name must need no escapes.
  template <class T>
  void operator()(std::string_view name, const T& value) {
    if constexpr (is_optional<T>) {
      if (value) (*this)(name, *value);
    } else {
      separate();
      text_.append(1, '"').append(name).append("\":");
      put(value);
    }
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      put_text(word_for(value));
    } else if constexpr (std::is_same_v<T, bool>) {
      put(Number::of_bool(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      put(Number::of_real(value), std::is_same_v<T, float> ? Scalar::f32 : Scalar::f64);
    } else if constexpr (std::is_integral_v<T>) {
      text_ += std::to_string(value);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      put_text(value);
    } else if constexpr (is_pair<T>) {
      put_text(value.first);
      text_ += ':';
      put(value.second);
    } else if constexpr (requires { value.size(); }) {
      put_each(value);
    } else {
      text_ += '{';
      fields(*this, const_cast<T&>(value));
      text_ += '}';
    }
  }
  void put(Number number, Scalar precision = Scalar::f64);
  void put(const CaseResult::Value& value);

 private:
  template <class T>
  void put_each(const T& values) {
    constexpr bool named = is_pair<typename T::value_type>;
    text_ += named ? '{' : '[';
    for (const auto& each : values) {
      separate();
      put(each);
    }
    text_ += named ? '}' : ']';
  }
  void put_text(std::string_view text);
  void separate() {
    if (text_.back() != '{' && text_.back() != '[') text_ += ',';
  }

  std::string& text_;
};

}  // namespace clpipe::core
