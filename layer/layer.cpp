// The entry points by which the OpenCL loader starts the layer, and the program's waits and callbacks.

#include "layer.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>

namespace clpipe::core {

void CallbackThread::post(std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  due_.push_back(std::move(callback));
  if (thread_ == std::thread::id()) {
    std::thread started([this] { serve(); });
    thread_ = started.get_id();
    started.detach();
  }
  changed_.notify_all();
}

void CallbackThread::serve() {
  for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
    changed_.wait(lock, [&] { return !due_.empty(); });
    const std::function<void()> callback = due_.front();
    lock.unlock();
    callback();
    lock.lock();
    due_.pop_front();
  }
}

void CallbackThread::catch_up() {
  // The wait is bounded, since a callback may itself be waiting for the caller.
  std::unique_lock lock(mutex_);
  if (std::this_thread::get_id() != thread_)
    changed_.wait_for(lock, std::chrono::milliseconds(200), [&] { return due_.empty(); });
}

namespace {

/// A callback of the program's, on its way through the driver.
using Forwarded = std::function<void(cl_int)>;

void forward_callback(cl_int status, void* forwarded) {
  const std::shared_ptr<Forwarded> callback(static_cast<Forwarded*>(forwarded));
  capture_layer->callbacks.post([callback, status] { (*callback)(status); });
}

cl_int set_event_callback(cl_event event, cl_int when, void(CL_CALLBACK* callback)(cl_event, cl_int, void*),
                          void* data) {
  if (callback == nullptr || opencl.clRetainEvent(event) != CL_SUCCESS)
    return opencl.clSetEventCallback(event, when, callback, data);
  auto* const forwarded = new Forwarded([=](cl_int status) {
    callback(event, status, data);
    opencl.clReleaseEvent(event);
  });
  const cl_int status = opencl.clSetEventCallback(
      event, when, [](cl_event, cl_int reached, void* own) { forward_callback(reached, own); }, forwarded);
  if (status == CL_SUCCESS) return status;
  delete forwarded;
  opencl.clReleaseEvent(event);
  return status;
}

cl_int set_destructor_callback(cl_mem memory, void(CL_CALLBACK* callback)(cl_mem, void*), void* data) {
  if (callback == nullptr) return opencl.clSetMemObjectDestructorCallback(memory, callback, data);
  auto* const forwarded = new Forwarded([=](cl_int /*status*/) { callback(memory, data); });
  const cl_int status = opencl.clSetMemObjectDestructorCallback(
      memory, [](cl_mem, void* own) { forward_callback(CL_SUCCESS, own); }, forwarded);
  if (status != CL_SUCCESS) delete forwarded;
  return status;
}

cl_int after_wait(cl_int status) {
  Sequencer::Lock lock(capture_layer->mutex);
  capture_layer->recorder.note_wait();
  lock.unlock();
  capture_layer->callbacks.catch_up();
  return status;
}

void* hook_extension(const char* name, void* address) {
  return address == nullptr ? nullptr : hook_command_extension(name, hook_program_extension(name, address));
}

void hook_waits(cl_icd_dispatch& calls) {
  calls.clSetEventCallback = set_event_callback;
  calls.clSetMemObjectDestructorCallback = set_destructor_callback;
  calls.clFinish = [](cl_command_queue queue) { return after_wait(opencl.clFinish(queue)); };
  calls.clWaitForEvents = [](auto... given) { return after_wait(opencl.clWaitForEvents(given...)); };
  calls.clCreateUserEvent = [](auto... given) {
    cl_event event = opencl.clCreateUserEvent(given...);
    const Sequencer::Lock lock(capture_layer->mutex);
    if (event != nullptr) capture_layer->sequencer.add_user_event(event);
    return event;
  };
  calls.clSetUserEventStatus = [](auto... given) {
    const Sequencer::Lock lock(capture_layer->mutex);
    return capture_layer->sequencer.set_user_event(given...);
  };
  calls.clGetExtensionFunctionAddress = [](const char* name) {
    return hook_extension(name, opencl.clGetExtensionFunctionAddress(name));
  };
  calls.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    return hook_extension(name, opencl.clGetExtensionFunctionAddressForPlatform(platform, name));
  };
}

/// Outside `clpipe capture`, the table stays the driver's own.
void start_layer(cl_icd_dispatch& calls) {
  const char* folder = std::getenv(recording_variable);
  RecordingControl* const control = folder != nullptr ? map_control(folder) : nullptr;
  if (control == nullptr) return;
  ++control->layers_loaded;
  capture_layer = new CaptureLayer(folder, *control);
  pthread_atfork(nullptr, nullptr,
                 [] { capture_layer = new CaptureLayer(capture_layer->folder, capture_layer->control); });
  hook_objects(calls);
  hook_commands(calls);
  hook_waits(calls);
}

}  // namespace
}  // namespace clpipe::core

// NOLINTBEGIN(readability-identifier-naming): the loader looks for these names.

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                                     void* param_value, size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION || (param_value != nullptr && param_value_size < sizeof version))
    return CL_INVALID_VALUE;
  if (param_value != nullptr) std::memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                                  cl_uint* num_entries_ret,
                                                  const cl_icd_dispatch** layer_dispatch_ret) {
  using clpipe::core::opencl;
  static cl_icd_dispatch calls;
  // A process can have two loaders, and the layer can serve only one.
  if (opencl.clGetPlatformIDs != nullptr) return CL_INVALID_OPERATION;
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof calls / sizeof(void*));
  std::memcpy(&opencl, target_dispatch, *num_entries_ret * sizeof(void*));
  calls = opencl;
  clpipe::core::start_layer(calls);
  *layer_dispatch_ret = &calls;
  return CL_SUCCESS;
}

// NOLINTEND(readability-identifier-naming)
