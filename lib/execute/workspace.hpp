#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "data/poison.hpp"
#include "execute/run_options.hpp"
#include "execute/runtime.hpp"
#include "execute/taint.hpp"
#include "expand/declarations.hpp"
#include "memory/storage.hpp"
#include "schedule/plan.hpp"

namespace clpipe::core {

/// What the names of a running case hold: the storage behind each buffer, and the variables.
class Workspace final : public Context {
 public:
  /// Memory that the device cannot hold is a run error, before any is allocated.
  Workspace(Declarations& declarations, const BoundCase& bound, const Plan& plan, Runtime& runtime,
            Queues& queues, const RunOptions& options);

  Workspace(const Workspace&) = delete;
  ~Workspace() override;

  Number variable(size_t slot, const Location& where) override;
  const std::byte* read(BufferRef buffer, Range elements) override;
  void warn(const Location& where, std::string message, std::vector<std::string> notes) override;
  std::optional<Number> integer_poison(BufferRef buffer, Scalar scalar) override;
  UnwrittenListener* unwritten_listener() override { return &taint_; }
  std::filesystem::path file_to_read(std::filesystem::path path) override;
  PythonCaller* python() override { return declarations_.python(); }
  void check_time_limit() override { declarations_.check_time_limit(); }

  Storage& storage(BufferRef buffer) {
    return buffer.initial && has_snapshots_ ? *snapshots_[buffer.id] : *named_[buffer.id];
  }
  Storage& storage(const RegionFormula& region) { return storage({region.buffer().id, region.is_initial()}); }
  /// Each name takes the next one's storage, and the last the first's.
  void rotate(const std::vector<size_t>& buffers);
  /// The value must fit the variable's kind.
  void assign(const VariableSymbol& variable, Number value, const Location& where);
  /// `t = 3`.
  std::string describe(const VariableSymbol& symbol);
  /// Counts a `fill` of the buffer, from 1.
  uint64_t next_draw(size_t buffer) { return ++draws_[buffer]; }

  /// Gives each name its own storage back, and unsets the variables.
  void reset();
  /// The storage for `initial(...)` of a buffer. Until `use_snapshots`, that means the buffer itself.
  Storage* snapshot(size_t buffer) { return snapshots_[buffer]; }
  void use_snapshots() { has_snapshots_ = true; }
  /// While this is on, reads fetch the device's copy even of buffers that kernels were only to read. Checks
  /// turn it on, so that they see a kernel which writes where it should not.
  void set_rereads_device(bool rereads) { rereads_device_ = rereads; }
  /// Under RunOptions::private_saves, later steps read `hidden` in place of the file at the real path `path`.
  void redirect(const std::string& path, std::filesystem::path hidden);

  /// Keeps the paths of the files that `reader` reads, under `--update`.
  void note_inputs(const DataReader& reader);

  Declarations& declarations() { return declarations_; }
  const BoundCase& bound() const { return bound_; }
  TaintTracker& taint() { return taint_; }
  const Plan& plan() const { return plan_; }
  Runtime& runtime() { return runtime_; }
  Queues& queues() { return queues_; }
  const RunOptions& options() const { return options_; }
  Poison& poison() { return poison_; }
  const std::set<std::filesystem::path>& inputs() const { return inputs_; }

 private:
  Declarations& declarations_;
  const BoundCase& bound_;
  const Plan& plan_;
  Runtime& runtime_;
  Queues& queues_;
  const RunOptions& options_;
  Poison poison_;

  /// First one for each buffer, then the snapshots.
  std::deque<Storage> storages_;
  /// The id of the buffer that each storage was made for.
  std::map<const Storage*, size_t> first_names_;
  std::vector<Storage*> named_;
  std::vector<Storage*> snapshots_;
  std::vector<std::optional<Number>> variables_;
  std::vector<uint64_t> draws_;
  std::set<std::filesystem::path> inputs_;
  std::map<std::string, std::filesystem::path> redirected_;
  TaintTracker taint_{*this};
  bool has_snapshots_ = false;
  bool rereads_device_ = false;
};

}  // namespace clpipe::core
