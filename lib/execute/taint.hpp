#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "expr/scope.hpp"
#include "memory/range_set.hpp"

namespace clpipe::core {

class Storage;
class Workspace;

/// Follows unwritten reals into values that no longer show it. `1 if c > 0 else 0` is an ordinary 0 where
/// nothing wrote `c`, and a check would pass on it. Such a value is tainted, and so is whatever a `set`, a
/// `fill` or a `copy` makes of it. So is a buffer of reals that has no `init` and that no step may write.
class TaintTracker final : public UnwrittenListener {
 public:
  struct Cause {
    /// The test that hid the unwritten value, or the declaration of `buffer`.
    Location where;
    /// The buffer that no step writes, if that is the cause.
    std::string buffer;
  };

  explicit TaintTracker(Workspace& workspace) : workspace_(workspace) {}

  /// Forgets everything, and taints the buffers that no step writes.
  void reset();
  bool has_tainted_memory() const { return !memory_.empty(); }

  /// Starts on a new value. The calls below it are about what has been evaluated since.
  void begin() {
    if (cause_) forget_value();
  }
  void read_variable(size_t slot);
  void read_region(const Storage& storage, const Region& region);
  void assign_variable(size_t slot);
  /// The value is that of an element formula, and went to this region.
  void assign_region(const Storage& storage, const Region& region);
  /// Warns if the value is tainted. `what` is such as `this check holds`.
  void warn_if_tainted(const Location& where, std::string_view what);

  void copy(const Storage& from, const Region& from_region, const Storage& to, const Region& to_region);
  /// A kernel may have written any of it.
  void clear(const Storage& storage) { memory_.erase(&storage); }

  bool watches(BufferRef buffer) override;
  bool on_load(BufferRef buffer, size_t index, std::optional<size_t> element) override;
  void on_test(const Location& where, std::optional<size_t> element) override { add({where}, element); }

 private:
  struct TaintedElements {
    Cause cause;
    RangeSet indices;
  };

  void add(const Cause& cause, std::optional<size_t> element);
  bool load(const Storage& storage, size_t index, std::optional<size_t> element);
  void forget_value();

  Workspace& workspace_;
  std::map<const Storage*, TaintedElements> memory_;
  std::map<size_t, Cause> variables_;

  /// Set if the value that is being evaluated is tainted: in all of its elements, or else in `elements_`.
  std::optional<Cause> cause_;
  bool taints_all_ = false;
  RangeSet elements_;
};

}  // namespace clpipe::core
