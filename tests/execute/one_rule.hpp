#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "execute/harness.hpp"
#include "execute/random_program.hpp"

// Checks that a run computed what it would have with its steps run one at a time, in file order.

namespace clpipe::core {

using Logged = RecordingDevice::Command;
using Log = std::vector<Logged>;

inline bool any_overlap(const std::vector<RecordingDevice::Touch>& some,
                        const std::vector<RecordingDevice::Touch>& others) {
  return std::ranges::any_of(some, [&](const auto& one) {
    return std::ranges::any_of(others, [&](const auto& other) { return one.overlaps(other); });
  });
}

/// Whether some pair of conflicting commands could run at once, if the wait at `dropped` were not there.
inline bool has_race(const Log& log, std::optional<size_t> dropped = std::nullopt) {
  // For each queue, one more than the place in the log of its last command that is known to be over.
  using Clock = std::vector<size_t>;
  size_t queues = 0;
  for (const Logged& command : log) queues = std::max(queues, command.queue + 1);
  const auto merge = [](Clock& into, const Clock& from) {
    std::ranges::transform(into, from, into.begin(), [](size_t a, size_t b) { return std::max(a, b); });
  };
  Clock host(queues);
  std::vector<Clock> by_queue(queues, host);
  std::vector<Clock> by_command;
  for (size_t at = 0; at < log.size(); ++at) {
    const Logged& command = log[at];
    Clock& clock = by_queue[command.queue];
    merge(clock, host);
    if (command.awaited && at != dropped)
      merge(command.kind == Logged::Kind::wait ? clock : host, by_command[*command.awaited]);
    clock[command.queue] = at + 1;
    by_command.push_back(clock);
    if (command.blocks_host()) merge(host, clock);
    for (size_t before = 0; before < at; ++before) {
      const Logged& other = log[before];
      if (clock[other.queue] > before) continue;
      if (any_overlap(command.writes, other.writes) || any_overlap(command.writes, other.reads) ||
          any_overlap(command.reads, other.writes))
        return true;
    }
  }
  return false;
}

inline void require_model_results(const RandomProgram& program, Runtime& runtime,
                                  const RunOptions& options = {}) {
  PrintLog prints;
  Instance instance(case_of(program.text), runtime, options, prints);
  instance.initialise();
  instance.run_steps();
  const CaseResult result = instance.result();
  INFO(result.message);
  REQUIRE(result.status == Status::passed);
  REQUIRE(prints.lines == program.prints);
  for (size_t id = 0; id < program.memory.size(); ++id) {
    Storage& storage = instance.workspace()->storage({id});
    CAPTURE(id);
    REQUIRE(std::memcmp(storage.read(storage.all()), program.memory[id].data(), storage.size()) == 0);
  }
}

}  // namespace clpipe::core
