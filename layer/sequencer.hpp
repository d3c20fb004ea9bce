#pragma once

#include <list>
#include <mutex>
#include <set>
#include <vector>

#include "base/function_ref.hpp"
#include "driver.hpp"
#include "recorder.hpp"

namespace clpipe::core {

/// A call that enqueues a command.
struct EnqueueCall {
  enum class Order : uint8_t {
    plain,
    marker,   ///< With no wait list, it waits for all the earlier commands of its queue.
    barrier,  ///< A marker for which the later commands wait too.
  };

  cl_command_queue queue = nullptr;
  cl_bool blocking = CL_FALSE;
  cl_uint wait_count = 0;
  const cl_event* waits = nullptr;
  cl_event* event = nullptr;
  Order order = Order::plain;
};

/// Gives the Recorder the commands of all queues and threads in one order. That is the order of the calls,
/// except that a command which waits for a user event, directly or not, is held until the event is set.
///
/// A held command is enqueued at once, with one more user event in its wait list: its gate. The gates are
/// opened one at a time, so the Recorder sees memory just before and after each command and never blocks a
/// call that the program must return from. While anything is held, every other command runs to its end in its
/// call.
class Sequencer {
 public:
  using Lock = std::unique_lock<std::recursive_mutex>;
  /// Makes the driver's call with these in place of the program's: blocking, the wait list, and the event.
  using Enqueue = FunctionRef<cl_int(cl_bool, cl_uint, const cl_event*, cl_event*)>;

  explicit Sequencer(Recorder& recorder) : recorder_(recorder) {}

  /// `lock` is given up while a blocking call waits for another thread to set an event.
  cl_int submit(Lock& lock, const EnqueueCall& call, CommandEffect& effect, Enqueue enqueue);
  void add_user_event(cl_event event);
  cl_int set_user_event(cl_event event, cl_int status);

 private:
  struct Held {
    cl_command_queue queue = nullptr;
    bool is_in_order = true;
    EnqueueCall::Order order = EnqueueCall::Order::plain;
    std::vector<cl_event> waits;
    cl_event event = nullptr;
    cl_event gate = nullptr;
    CommandEffect effect;
  };

  bool is_blocked(const Held& command) const;
  void count_as_held(const Held& command);
  cl_int run_now(const EnqueueCall& call, CommandEffect& effect, Enqueue enqueue);
  cl_int hold(Lock& lock, const EnqueueCall& call, Held command, Enqueue enqueue);
  void run_held(Held& command);

  Recorder& recorder_;
  std::list<Held> held_;
  /// The user events that have not been set, and the events of held commands.
  std::set<cl_event> unset_;
  /// The queues that have a held command, and those in which it holds up every later one.
  std::set<cl_command_queue> queues_with_held_;
  std::set<cl_command_queue> blocked_queues_;
};

}  // namespace clpipe::core
