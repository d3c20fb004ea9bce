#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "capture/kernel_folder.hpp"
#include "capture/log_reader.hpp"
#include "capture/spelling.hpp"
#include "data/region.hpp"

namespace clpipe::core {

/// How one argument or size of a kernel changes over its launches.
struct ValueSeries {
  /// The first value, in a form that is equal for equal values, and how often it has changed since.
  std::string first;
  uint64_t changes = 0;
  std::string latest;
  /// For a real: the scales in which every value so far is a whole number of steps.
  std::vector<RealScale> scales;
  /// For a number: its latest value as an integer, its latest step, and how often it has changed by another
  /// step than before.
  std::optional<int64_t> count;
  int64_t step = 0;
  uint64_t surprises = 0;

  /// Its different values, until there are more than `few`.
  std::set<std::string> distinct;
  static constexpr size_t few = 16;

  /// Whether it takes few values, or mostly moves in equal steps as the index of an inner loop does.
  bool is_regular() const { return distinct.size() <= few || (count && 2 * surprises <= changes); }
};

/// An entry of a captured pipeline's `kernels`.
struct CapturedKernel {
  std::string key;
  CapturedProgram* program = nullptr;
  const Signature* signature = nullptr;
  /// For the global size, the local size and the offset, and then for each argument.
  std::vector<ValueSeries> series;
  /// For each parameter that takes a value or points to some, its type if that is known.
  std::vector<std::optional<Type>> types;
  /// Some launch gives it memory that overlaps in a way that OpenCL leaves undefined.
  bool overlaps = false;
};

/// An entry of a captured pipeline's `memory`.
struct CapturedMemory {
  std::string name;
  Type type;
  Shape shape;
  RecordedMemory layout;

  /// Its declaration's keys other than `init`. Memory of one form can be swapped.
  std::string form() const;
};

/// What one pass over a log finds out: the kernels, and a name, type and shape for each buffer.
struct CaptureSurvey {
  CaptureSurvey(const LogReader& its_log, KernelFolder& folder);

  /// The kernel of a launch, or null if the launch cannot be replayed.
  const CapturedKernel* kernel_of(const RecordedLaunch& launch) const;

  const LogReader& log;
  std::deque<CapturedKernel> kernels;
  /// By the log's numbers. A kernel whose source does not build is null, and memory that reaches no kernel
  /// has no slot.
  std::vector<CapturedKernel*> recorded_kernels;
  std::vector<std::optional<size_t>> slots;
  /// By slot. Where a program keeps making buffers of one kind, those that are not in use at once share a
  /// slot.
  std::vector<CapturedMemory> memory;
  /// Each has a name of its own, and comes after those of its fields.
  std::vector<Type> structs;
  UniqueNames names;
  std::set<std::string> gaps;
  uint64_t launches = 0;
  /// How many records there are up to the last read, by the program or the layer.
  uint64_t last_read = 0;
};

/// The memory of an argument, if its parameter takes memory and it is not null.
const RecordedArgument::Memory* memory_of(const RecordedArgument& argument, const Parameter& parameter);

}  // namespace clpipe::core
