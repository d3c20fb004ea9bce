#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "recorder.hpp"
#include "sequencer.hpp"

// This folder is the layer that the OpenCL loader puts between a program and its driver for `clpipe capture`.
// It passes calls on, and writes the recording that capture/recording.hpp describes.

namespace clpipe::core {

/// One of the program's `cl_kernel` objects.
struct TrackedKernel {
  struct Argument {
    RecordedArgument record;
    std::weak_ptr<TrackedMemory> memory;
    /// Why no pipeline can stand for it, if none can.
    std::string obstacle;
  };

  std::string name;
  /// Found at its first launch, when even a link that reports through a callback has returned.
  std::shared_ptr<TrackedProgram> program;
  std::vector<Argument> arguments;
  /// Why no pipeline can stand for its launches, if none can.
  std::string obstacle;
  size_t references = 1;
};

/// Runs the program's callbacks on a thread of the layer's. A driver's thread must never wait for the layer's
/// lock, as a callback that calls OpenCL would, since the layer may hold that while it waits for the driver.
class CallbackThread {
 public:
  void post(std::function<void()> callback);
  /// Gives the callbacks that are due a moment to run, since programs expect that of a wait for the device.
  void catch_up();

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  /// The first is the one that is running.
  std::deque<std::function<void()>> due_;
  std::thread::id thread_;
};

/// All that the layer knows in one process. Everything but `callbacks` is guarded by `mutex`.
struct CaptureLayer {
  CaptureLayer(const std::string& its_folder, RecordingControl& its_control)
      : folder(its_folder), control(its_control), recorder(its_folder, its_control), sequencer(recorder) {}

  std::string folder;
  RecordingControl& control;
  std::recursive_mutex mutex;
  Recorder recorder;
  Sequencer sequencer;
  CallbackThread callbacks;
  /// The last launch's storage. Allocating for each launch would double the cost of recording it.
  CommandEffect::Launch spare_launch;

  std::unordered_map<cl_mem, std::shared_ptr<TrackedMemory>> memory;
  std::unordered_map<cl_kernel, TrackedKernel> kernels;
  /// An entry of these two stays until the driver gives its handle to another object.
  std::unordered_map<cl_program, std::shared_ptr<TrackedProgram>> programs;
  std::unordered_map<cl_sampler, SamplerMode> samplers;
  /// The programs whose binaries have been asked for, by the hash of each binary.
  std::map<BytesHash, std::shared_ptr<TrackedProgram>> binaries;
};

/// It is never destroyed, since a program may call OpenCL from its own destructors.
inline CaptureLayer* capture_layer = nullptr;

// Each puts the layer's calls for one subject into a copy of the driver's table.
void hook_objects(cl_icd_dispatch& calls);
void hook_commands(cl_icd_dispatch& calls);

/// The layer's call in place of an extension's, or `address` itself.
void* hook_program_extension(std::string_view name, void* address);
void* hook_command_extension(std::string_view name, void* address);

}  // namespace clpipe::core
