#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "program/cache.hpp"
#include "support/catch.hpp"
#include "support/chosen_device.hpp"
#include "support/program_specs.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {

/// The device that `CLPIPE_DEVICE` names, or the default one.
struct OpenDevice {
  explicit OpenDevice(Pinning pinning = Pinning::on_gpus) : device(open_test_device(pinning)) {}

  /// Mesa 22's compiler gives no warnings for a program that builds, and no status of its own for bad
  /// options.
  bool is_rusticl() const { return device->info().platform == "rusticl"; }

  std::shared_ptr<BuiltProgram> build(const ProgramSpec& spec) { return library.get(spec, warnings).program; }

  Diagnostic failure_of(const ProgramSpec& spec) {
    try {
      build(spec);
    } catch (const Error& error) {
      CHECK(error.fault() == Fault::input);
      return error.diagnostic();
    }
    return {.message = "no error"};
  }

  void put(Buffer& buffer, const std::vector<int>& values) const {
    const auto bytes = std::as_bytes(std::span(values));
    queue->write(
        buffer, {0, bytes.size()}, sizeof(int),
        [&](size_t at, std::span<std::byte> chunk) { std::memcpy(chunk.data(), &bytes[at], chunk.size()); },
        nullptr);
  }

  std::unique_ptr<Buffer> buffer_of(const std::vector<int>& values) const {
    auto buffer = device->make_buffer(values.size() * sizeof(int));
    put(*buffer, values);
    return buffer;
  }

  std::vector<int> get(Buffer& buffer, size_t count) const {
    std::vector<int> values(count);
    const auto bytes = std::as_writable_bytes(std::span(values));
    queue->read(
        buffer, {0, bytes.size()}, sizeof(int),
        [&](size_t at, std::span<const std::byte> chunk) {
          std::memcpy(&bytes[at], chunk.data(), chunk.size());
        },
        nullptr);
    return values;
  }

  /// What one item of the program's first kernel stores through its only parameter.
  int result_of(BuiltProgram& program) const {
    const auto out = buffer_of({-1});
    const auto kernel = program.make_kernel(program.signatures().at(0));
    queue->launch({kernel.get(), {}, {Launch::Memory(out.get())}}, nullptr);
    return get(*out, 1).front();
  }

  std::unique_ptr<Device> device;
  std::unique_ptr<Queue> queue = device->make_queue(true);
  ProgramCache library{*device, false};
  Diagnostics warnings;
};

}  // namespace clpipe::core
