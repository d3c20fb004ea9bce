#pragma once

#include <algorithm>
#include <array>
#include <clpipe/device.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace clpipe {

namespace detail {

struct ArrayState;
std::shared_ptr<ArrayState> make_array(const Device& device, ScalarType type, std::size_t count);
const void* read_array(ArrayState& array);
void* edit_array(ArrayState& array, bool keep);

}  // namespace detail

/// Scalars that the host and kernels both use. They move only when the other side looks.
template <Scalar T>
class Array {
 public:
  /// Until it is written it holds poison: NaN for reals.
  Array(const Device& device, std::size_t size)
      : state_(detail::make_array(device, detail::scalar_type<T>, size)), size_(size) {}
  Array(const Device& device, std::span<const T> values) : Array(device, values.size()) {
    std::ranges::copy(values, static_cast<T*>(detail::edit_array(*state_, false)));
  }
  Array(Array&&) noexcept = default;
  Array& operator=(Array&&) noexcept = default;
  ~Array() = default;

  std::size_t size() const { return size_; }

  // Each waits for the kernels that use the array. The span is good until the array next goes to a kernel.
  std::span<const T> read() const { return {static_cast<const T*>(detail::read_array(*state_)), size_}; }
  std::span<T> edit() { return {static_cast<T*>(detail::edit_array(*state_, true)), size_}; }

 private:
  friend class Argument;
  std::shared_ptr<detail::ArrayState> state_;
  std::size_t size_;
};

/// What a Kernel is called with: a number or a std::array of them, which must fit the parameter; `nullptr`;
/// or what `in`, `out`, `inout` and `local` give.
class Argument {
 public:
  enum class Use : std::uint8_t { value, null, local, in, out, inout };

  template <Scalar T>
  Argument(T value) : Argument(std::array{value}) {}
  template <Scalar T, std::size_t Lanes>
    requires(Lanes >= 1 && Lanes <= 16)
  Argument(const std::array<T, Lanes>& lanes)
      : use_(Use::value), type_(detail::scalar_type<T>), count_(Lanes) {
    std::memcpy(bytes_.data(), lanes.data(), sizeof(T) * Lanes);
  }
  Argument(std::nullptr_t) : use_(Use::null) {}
  Argument(Use use, std::size_t count) : use_(use), count_(count) {}
  template <Scalar T>
  Argument(Use use, const Array<T>& array) : use_(use), array_(array.state_.get()) {}

 private:
  friend class Kernel;
  Use use_;
  detail::ScalarType type_;
  std::size_t count_ = 0;
  std::array<std::byte, 128> bytes_{};
  detail::ArrayState* array_ = nullptr;
};

/// The kernel only reads it.
template <Scalar T>
Argument in(const Array<T>& array) {
  return {Argument::Use::in, array};
}
/// The kernel writes every element, so what the host wrote before is not sent.
template <Scalar T>
Argument out(Array<T>& array) {
  return {Argument::Use::out, array};
}
template <Scalar T>
Argument inout(Array<T>& array) {
  return {Argument::Use::inout, array};
}
/// That many elements of `__local` memory. After a CUDA kernel's own arguments, that many bytes of dynamic
/// shared memory.
inline Argument local(std::size_t count) { return {Argument::Use::local, count}; }

/// One to three dimensions, in OpenCL's order. `local` may be left out.
struct Launch {
  std::vector<std::size_t> global;
  std::vector<std::size_t> local = {};
};

/// A kernel that is called like a function. Calls on one Device run in order, and return without waiting.
class Kernel {
 public:
  static Kernel from_file(const Device& device, const std::filesystem::path& path, std::string_view name,
                          std::string_view options = {});
  static Kernel from_text(const Device& device, std::string source, std::string_view name,
                          std::string_view options = {});

  Kernel(Kernel&& other) noexcept;
  Kernel& operator=(Kernel&& other) noexcept;
  ~Kernel();

  /// The arguments are checked against the kernel's signature.
  template <class... Arguments>
  void operator()(const Launch& launch, const Arguments&... arguments) {
    call(launch, std::array<Argument, sizeof...(arguments)>{Argument(arguments)...});
  }
  template <class... Arguments>
  void operator()(std::size_t items, const Arguments&... arguments) {
    (*this)(Launch{{items}}, arguments...);
  }

 private:
  struct State;

  explicit Kernel(std::unique_ptr<State> state);
  void call(const Launch& launch, std::span<const Argument> arguments);

  std::unique_ptr<State> state_;
};

}  // namespace clpipe
#pragma GCC visibility pop
