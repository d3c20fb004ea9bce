#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace clpipe::core {

/// A 128-bit hash of a stream of bytes, the same on every machine.
class Digest {
 public:
  Digest();
  ~Digest();

  void add(std::span<const std::byte> bytes);
  /// Adds the length too, so that ("ab", "c") and ("a", "bc") differ.
  void add_field(std::string_view text);
  std::string hex() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace clpipe::core
