// Threads stand for workers here, since each Turn opens the locks afresh.

#include "tools/turns.hpp"

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "support/catch.hpp"

namespace clpipe::core {
namespace {

struct Overlaps {
  std::atomic<int> with_timing = 0;
  std::atomic<int> with_building = 0;
};

/// Counts how often a case that was being timed met others.
void take_turns(const TurnLocks& locks, bool is_cpu, Overlaps& overlaps) {
  std::atomic<int> building = 0;
  std::atomic<int> timing = 0;
  const auto work = [&] {
    StepObserver silent;
    for (int round = 0; round < 20; ++round) {
      Turn turn(locks, is_cpu, silent);
      ++building;
      std::this_thread::sleep_for(std::chrono::microseconds(500));
      --building;
      turn.wait_to_run();
      turn.wait_to_time();
      ++timing;
      std::this_thread::sleep_for(std::chrono::microseconds(500));
      overlaps.with_building += building;
      overlaps.with_timing += --timing;
    }
  };
  std::vector<std::thread> workers;
  for (int k = 0; k < 4; ++k) workers.emplace_back(work);
  for (std::thread& worker : workers) worker.join();
}

TEST_CASE("one case is timed at a time, and on a CPU device nothing builds meanwhile") {
  const bool is_cpu = GENERATE(false, true);
  const TurnKeeper keeper;
  Overlaps overlaps;
  take_turns(keeper.locks(), is_cpu, overlaps);
  CHECK(overlaps.with_timing == 0);
  if (is_cpu) CHECK(overlaps.with_building == 0);
}

TEST_CASE("cases are built at the same time, and on a GPU also while one is timed") {
  const TurnKeeper keeper;
  StepObserver silent;
  Turn timed(keeper.locks(), false, silent);
  timed.wait_to_run();
  timed.wait_to_time();
  // Either would wait for ever if it could not start.
  CHECK_NOTHROW(Turn(keeper.locks(), false, silent));
  CHECK_NOTHROW(Turn(keeper.locks(), true, silent));
}

}  // namespace
}  // namespace clpipe::core
