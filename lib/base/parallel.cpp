#include "base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace clpipe::core {
namespace {

thread_local bool inside_task = false;

}  // namespace

size_t thread_count() {
  if (const char* wanted = std::getenv("CLPIPE_THREADS")) {
    return std::clamp<size_t>(std::strtoul(wanted, nullptr, 10), 1, 1024);
  }
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void parallel_for(size_t count, FunctionRef<void(size_t)> task) {
  const size_t threads = count < 2 || inside_task ? 1 : std::min(count, thread_count());
  if (threads == 1) {
    for (size_t k = 0; k < count; ++k) task(k);
    return;
  }

  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t first_failed = count;
  std::exception_ptr failure;
  const auto work = [&] {
    inside_task = true;
    for (size_t k = next++; k < count; k = next++) {
      try {
        task(k);
      } catch (...) {
        next = count;
        const std::lock_guard lock(mutex);
        if (k < first_failed) {
          first_failed = k;
          failure = std::current_exception();
        }
      }
    }
    inside_task = false;
  };
  {
    std::vector<std::jthread> helpers;
    for (size_t k = 1; k < threads; ++k) helpers.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace clpipe::core
