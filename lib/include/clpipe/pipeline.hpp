#pragma once

#include <clpipe/device.hpp>
#include <clpipe/error.hpp>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <ranges>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace clpipe {

enum class Status : std::uint8_t { passed, failed, skipped, xfailed };

struct Check {
  std::string name;
  std::size_t line = 0;
  /// `skipped` if it never ran.
  Status status = Status::skipped;
  std::uint64_t mismatches = 0;
  /// A failure in words.
  std::string explanation;
};

struct Result {
  Status status = Status::failed;
  /// Why it did not simply pass.
  std::string message;
  /// It passed, but no check looked at anything.
  bool unchecked = false;
  std::vector<Check> checks;
  std::map<std::string, double> records;
  /// Warnings, and a loop that did not converge.
  std::vector<Diagnostic> diagnostics;
  /// What `print` steps gave.
  std::string output;
  std::uint64_t launches = 0;

  bool passed() const { return status == Status::passed; }
};

/// One pipeline, run in this process as one case: its `sweep` is not used, and a `timeout` is refused.
class Pipeline {
 public:
  /// `name` picks one of several documents.
  static Pipeline from_file(const std::filesystem::path& path, std::string_view name = {});
  /// Its paths are relative to `folder`.
  static Pipeline from_text(std::string text, const std::filesystem::path& folder = {});

  Pipeline(Pipeline&& other) noexcept;
  Pipeline& operator=(Pipeline&& other) noexcept;
  ~Pipeline();

  // Each of these three drops the memory of an earlier run.

  /// Without one, the pipeline opens the default device for itself.
  Pipeline& use(const Device& device);

  /// As `-p name=value`: a param, a constant, a define, a type or `seed`.
  Pipeline& set(std::string_view name, std::string_view value);
  template <class T>
    requires std::is_arithmetic_v<T>
  Pipeline& set(std::string_view name, T value) {
    if constexpr (std::is_same_v<T, bool>) {
      return set(name, value ? "true" : "false");
    } else {
      return set_number(name, detail::scalar_type<T>, &value);
    }
  }

  /// Copies `values`, one for each scalar of each element, in place of the buffer's `init`. They are
  /// converted to its type, and must fit. A buffer that declares no shape takes it from them.
  template <std::ranges::contiguous_range Values>
    requires Scalar<std::ranges::range_value_t<Values>>
  Pipeline& input(std::string_view name, const Values& values) {
    return input_bytes(name, detail::scalar_type<std::ranges::range_value_t<Values>>,
                       std::as_bytes(std::span(values)));
  }

  /// The same for the bytes of a .npy file, which are fitted as that file would be. A buffer of one axis
  /// takes an array of any shape that has as many elements.
  Pipeline& input_npy(std::string_view name, std::string npy);

  /// Starts from fresh memory, runs the steps and checks. A check that fails is in the result, not an Error.
  Result run();
  /// Runs the steps and checks on the memory and variables that the last run left, if there was one.
  Result run_again();
  /// A request to stop ends these with an Error before the next step, and drops the memory. A kernel that is
  /// running must end first.
  Result run(const std::stop_token& stop);
  Result run_again(const std::stop_token& stop);

  /// A buffer after a run, with its type and shape, as the bytes of a .npy file.
  std::string read_npy(std::string_view name);

  /// Each scalar of each element of a buffer after a run, converted to T, which it must fit.
  template <Scalar T>
  std::vector<T> read(std::string_view name) {
    std::vector<T> values(scalar_count(name));
    read_into(name, detail::scalar_type<T>, values.data());
    return values;
  }

 private:
  struct State;

  explicit Pipeline(std::unique_ptr<State> state);
  Pipeline& set_number(std::string_view name, detail::ScalarType type, const void* value);
  Pipeline& input_bytes(std::string_view name, detail::ScalarType type, std::span<const std::byte> bytes);
  std::size_t scalar_count(std::string_view name);
  void read_into(std::string_view name, detail::ScalarType type, void* values);

  std::unique_ptr<State> state_;
};

}  // namespace clpipe
#pragma GCC visibility pop
