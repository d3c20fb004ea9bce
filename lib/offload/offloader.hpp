#pragma once

#include <cstdint>
#include <memory>

#include "data/tolerance.hpp"
#include "device/device.hpp"
#include "expr/formula.hpp"
#include "program/cache.hpp"

namespace clpipe::core {

/// The running case, as work on the device needs it.
class OffloadSite {
 public:
  virtual ~OffloadSite() = default;

  /// For the parts of a formula that do not depend on the element. Using it takes buffers back from the
  /// device, so be done with it before the first call of `input` or `target`.
  virtual Context& context() = 0;
  virtual Queue& queue() = 0;
  /// The whole buffer, up to date for the next command of `queue()`. Null for an image or an empty buffer.
  virtual Buffer* input(BufferRef buffer) = 0;
  /// Likewise the buffer that is being filled or checked.
  virtual Buffer& target() = 0;
};

/// A formula over a contiguous part of a buffer of scalars or vectors.
struct OffloadTask {
  const ElementFormula& formula;
  Type type;
  Range elements;
  /// Which `fill` of the buffer this is.
  uint64_t draw = 0;
};

/// Does large formulas and checks on the device, where that gives the host's bits and repays a compile.
/// Each call returns with its queue drained. False means "ask the host": the task was not suitable, or it met
/// an error or a mismatch, on which the host has the last word.
class Offloader {
 public:
  Offloader(Device& device, ProgramCache& programs);
  ~Offloader();

  /// The formula does not read its target. After false, the task's elements may hold anything.
  bool fill(const OffloadTask& task, OffloadSite& site);
  bool all_match(const OffloadTask& task, const Tolerance& tolerance, OffloadSite& site);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace clpipe::core
