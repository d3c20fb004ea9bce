#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "expr/random.hpp"
#include "expr/typed_tree.hpp"

namespace clpipe::core {

/// What the threads of one evaluation of a tree share: the Context, and all that is fetched or worked out
/// once. It allocates nothing for a tree with no locals.
class Evaluation {
 public:
  /// While judging, a comparison with a NaN throws MetNan.
  Evaluation(const TypedTree& typed, Context& context, bool is_judging = false);

  const TypedTree& tree;
  const bool judging;
  RandomKey key{};

  uint64_t variable(const Node& node);
  uint64_t poison(const Node& node);
  uint64_t once(const Node& node);
  struct Array {
    HostView view;
    size_t count = 0;
  };
  /// The elements of a Source that is a computed array.
  const Array& array(size_t source);

  /// The address of element 0 of what a load reads. `element` matters only if it reads just one.
  const std::byte* data(size_t load, size_t element);
  /// Promises, before any thread starts on it, that a load will want no other elements.
  void narrow(size_t load, Range elements);
  /// Does on this thread the reads and the `once`s that every element needs, so that a reduction among them
  /// gets all the threads. An error is left for the element that meets it.
  void prepare(NodeId id);

  void check_time_limit() { context_.check_time_limit(); }

  /// Whether the context's UnwrittenListener has yet to hear of tests, or of this load.
  bool reports_tests() const { return listener_ != nullptr && !has_reported_all_; }
  bool reports_load(size_t load) const {
    return reports_tests() && !watched_loads_.empty() && watched_loads_[load];
  }
  void report_test(const Node& test, std::optional<size_t> element);
  void report_load(size_t load, size_t index, std::optional<size_t> element);

  bool has_warned(const Node& division) const;
  void warn(const Node& division);

 private:
  struct Once {
    std::mutex mutex;
    std::atomic<bool> done = false;
    uint64_t bits = 0;
    std::exception_ptr failure;
    Array array;
  };
  struct Read {
    std::atomic<const std::byte*> data = nullptr;
    std::optional<Range> wanted;
  };
  struct Shared {
    explicit Shared(const TypedTree& tree);

    /// Guards the Context.
    std::mutex mutex;
    std::vector<Once> onces;
    std::vector<Read> reads;
    /// By Source.
    std::vector<Once> arrays;
    std::vector<std::atomic<bool>> warned;
  };

  std::unique_lock<std::mutex> lock_context();
  void settle(const Node& node);
  /// Does `work` unless it has been done, and keeps the Error that it throws.
  static void settle(Once& once, FunctionRef<void()> work);

  Context& context_;
  UnwrittenListener* listener_;
  /// Empty if no load is watched.
  std::vector<bool> watched_loads_;
  std::atomic<bool> has_reported_all_ = false;
  std::unique_ptr<Shared> shared_;
};

}  // namespace clpipe::core
