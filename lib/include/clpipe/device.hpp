#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#pragma GCC visibility push(default)
namespace clpipe {

/// The C++ types that stand for OpenCL's scalars.
template <class T>
concept Scalar = std::is_arithmetic_v<T> && !std::is_same_v<std::remove_cv_t<T>, bool> && sizeof(T) <= 8;

/// Not part of the interface.
namespace detail {

struct DeviceState;

struct ScalarType {
  std::size_t size = 0;
  bool is_real = false;
  bool is_signed = false;
};

template <Scalar T>
constexpr ScalarType scalar_type{sizeof(T), std::is_floating_point_v<T>, std::is_signed_v<T>};

}  // namespace detail

/// The API that runs kernels. CUDA runs both CUDA C++ and OpenCL C.
enum class Backend : std::uint8_t { opencl, cuda };

/// An open device, with the programs built for it. Copies share it, and keep it open. A Device and all that
/// was made with it serve one thread at a time; separate ones serve separate threads.
class Device {
 public:
  /// As `--device`: an index, `gpu`, `cpu` or part of a name. With none, `CLPIPE_DEVICE`, else the first GPU,
  /// else the first device.
  /// Its back end is `CLPIPE_BACKEND`, else OpenCL.
  explicit Device(std::string_view choice = {});
  Device(std::string_view choice, Backend backend);

  std::string name() const;

  /// Not part of the interface.
  explicit Device(std::shared_ptr<detail::DeviceState> state) : state_(std::move(state)) {}
  const std::shared_ptr<detail::DeviceState>& state() const { return state_; }

 private:
  std::shared_ptr<detail::DeviceState> state_;
};

}  // namespace clpipe
#pragma GCC visibility pop
