#include "sequencer.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace clpipe::core {
namespace {

/// The callback below has room for only the launch's number.
Recorder* recorder_to_tell = nullptr;

void CL_CALLBACK note_launch_end(cl_event /*event*/, cl_int /*status*/, void* number) {
  recorder_to_tell->reach(reinterpret_cast<uintptr_t>(number) + 1);
}

/// Hands an event of the layer's own to the program, if that asked for one.
void pass_on(cl_event event, const EnqueueCall& call) {
  call.event != nullptr ? void(*call.event = event) : void(opencl.clReleaseEvent(event));
}

}  // namespace

void Sequencer::add_user_event(cl_event event) {
  opencl.clRetainEvent(event);
  unset_.insert(event);
}

bool Sequencer::is_blocked(const Held& command) const {
  const bool waits_for_all = command.order != EnqueueCall::Order::plain && command.waits.empty();
  return (waits_for_all ? queues_with_held_ : blocked_queues_).contains(command.queue) ||
         std::ranges::any_of(command.waits, [&](cl_event event) { return unset_.contains(event); });
}

void Sequencer::count_as_held(const Held& command) {
  unset_.insert(command.event);
  queues_with_held_.insert(command.queue);
  if (command.is_in_order || command.order == EnqueueCall::Order::barrier)
    blocked_queues_.insert(command.queue);
}

cl_int Sequencer::submit(Lock& lock, const EnqueueCall& call, CommandEffect& effect, Enqueue enqueue) {
  const bool is_valid = call.queue != nullptr && (call.wait_count == 0) == (call.waits == nullptr);
  if (!is_valid || !recorder_.is_recording()) {
    lock.unlock();
    return enqueue(call.blocking, call.wait_count, call.waits, call.event);
  }
  if (!unset_.empty()) {
    Held command{
        call.queue, runs_in_order(call.queue), call.order, {call.waits, call.waits + call.wait_count}};
    if (is_blocked(command)) {
      command.effect = effect;
      return hold(lock, call, std::move(command), enqueue);
    }
  }
  return run_now(call, effect, enqueue);
}

cl_int Sequencer::run_now(const EnqueueCall& call, CommandEffect& effect, Enqueue enqueue) {
  const bool waits_for_it = !held_.empty();
  cl_command_queue idle_queue = waits_for_it ? nullptr : call.queue;
  recorder_.before(effect, idle_queue);

  // On a CPU a kernel's fault ends the process, so the log must say how far the queue has got. Where launches
  // may overlap, or callbacks come late, any that has been enqueued may have started.
  const uint64_t launch = recorder_.logged_launch();
  const bool is_followed = !waits_for_it && recorder_.note_busy(call.queue) && launch != 0;
  if (!is_followed) recorder_.reach(launch);

  cl_event event = nullptr;
  const bool needs_event = waits_for_it || is_followed;
  const cl_int status =
      enqueue(call.blocking, call.wait_count, call.waits, needs_event ? &event : call.event);
  if (needs_event && status == CL_SUCCESS) {
    recorder_to_tell = &recorder_;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the pointer only carries the number.
    void* const number = reinterpret_cast<void*>(launch);
    if (is_followed) opencl.clSetEventCallback(event, CL_COMPLETE, note_launch_end, number);
    if (waits_for_it) opencl.clWaitForEvents(1, &event);
    pass_on(event, call);
  }
  recorder_.after(effect, idle_queue, status == CL_SUCCESS);
  if (call.blocking != CL_FALSE) recorder_.note_wait();
  return status;
}

cl_int Sequencer::hold(Lock& lock, const EnqueueCall& call, Held command, Enqueue enqueue) {
  recorder_.drain();
  std::vector<cl_event> waits = command.waits;
  if (command.effect.action.index() != 0) {
    auto* const context = ask_driver<cl_context>(opencl.clGetCommandQueueInfo, call.queue, CL_QUEUE_CONTEXT);
    waits.push_back(command.gate = opencl.clCreateUserEvent(context, nullptr));
  }
  cl_int status = enqueue(CL_FALSE, waits.size(), waits.empty() ? nullptr : waits.data(), &command.event);
  if (status != CL_SUCCESS) {
    if (command.gate != nullptr) opencl.clReleaseEvent(command.gate);
    return status;
  }
  cl_event event = command.event;
  opencl.clRetainEvent(event);
  opencl.clRetainCommandQueue(call.queue);
  for (cl_event each : command.waits) opencl.clRetainEvent(each);
  count_as_held(held_.emplace_back(std::move(command)));
  if (call.blocking != CL_FALSE) {
    lock.unlock();
    status = opencl.clWaitForEvents(1, &event);
    lock.lock();
  }
  pass_on(event, call);
  return status;
}

void Sequencer::run_held(Held& command) {
  recorder_.before(command.effect, nullptr);
  recorder_.reach(recorder_.logged_launch());
  if (command.gate != nullptr) opencl.clSetUserEventStatus(command.gate, CL_COMPLETE);
  opencl.clFlush(command.queue);
  recorder_.after(command.effect, nullptr, opencl.clWaitForEvents(1, &command.event) == CL_SUCCESS);
  unset_.erase(command.event);
  command.waits.push_back(command.event);
  if (command.gate != nullptr) command.waits.push_back(command.gate);
  for (cl_event each : command.waits) opencl.clReleaseEvent(each);
  opencl.clReleaseCommandQueue(command.queue);
}

cl_int Sequencer::set_user_event(cl_event event, cl_int status) {
  const cl_int outcome = opencl.clSetUserEventStatus(event, status);
  if (outcome != CL_SUCCESS || unset_.erase(event) == 0) return outcome;
  opencl.clReleaseEvent(event);
  // A command waits only for earlier ones, so one pass finds all that can run.
  queues_with_held_.clear();
  blocked_queues_.clear();
  for (auto command = held_.begin(); command != held_.end();) {
    if (is_blocked(*command)) {
      count_as_held(*command++);
    } else {
      run_held(*command);
      command = held_.erase(command);
    }
  }
  return outcome;
}

}  // namespace clpipe::core
