#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "backends/placement.hpp"
#include "expand/grid.hpp"
#include "expand/sweep_sampler.hpp"
#include "suite/case_files.hpp"
#include "suite/suite_options.hpp"

namespace clpipe::core {

/// A device to run on, or the reason that there is none.
struct Target {
  std::optional<DeviceInfo> device;
  /// Its name, made distinct from the other targets'.
  std::string label;
  std::optional<Diagnostic> absence;
  /// The cases are only to be listed, so the absence matters only to a sweep that asks about the device.
  bool is_optional = false;
  Placement placement;

  /// The label of the device that runs that back end's cases.
  const std::string& label_for(Backend backend) const {
    return backend == Backend::cuda && placement.cuda && placement.cuda->index != device->index
               ? placement.cuda->name
               : label;
  }
};

/// The cases of one document on one target.
struct Series {
  const Document* document = nullptr;
  const Target* target = nullptr;
  /// Without one, a single case stands for the document: an error, or a skip if `where` drops every case.
  std::optional<Sweep> sweep;
  /// Every case gets these.
  std::vector<Message> messages;
  /// Set if the cases cannot run.
  std::optional<Fault> fault;
  /// The back end of the pipeline as it is written. Some of its cases may have the other.
  Backend backend = Backend::opencl;

  /// As that back end sees it. The target must have a device.
  const DeviceInfo& device() const { return target->placement.nearest_to(backend); }
  bool can_run() const { return sweep && !fault; }
  /// `--cases-from` has no case of its pipeline.
  bool is_passed_over() const { return sweep && sweep->grids().empty(); }
};

/// The cases that differ only in the axis of `across`.
struct CaseGroup {
  /// As a Sweep gives it.
  std::string id;
  std::vector<SweepPoint> members;
  bool is_sampled = false;
  /// Its own case is in the run.
  bool is_chosen = false;

  bool checks_members() const { return is_chosen && !is_sampled && members.size() > 1; }
};

/// Names one case of a CaseSpace.
struct CaseRef {
  size_t series = 0;
  SweepPoint point;
  CaseGroup* group = nullptr;
  /// It is the group's own case, and `point` is that of the last member.
  bool is_group = false;
};

/// Every case that a run could choose: each document's sweep, on each target. No case exists until it is
/// asked for.
class CaseSpace {
 public:
  /// `documents`, `options` and `limit` must outlive it.
  CaseSpace(const Documents& documents, std::vector<Target> targets, const SuiteOptions& options,
            TimeLimit& limit);

  const Documents& documents() const { return documents_; }
  const SuiteOptions& options() const { return options_; }
  const std::vector<Series>& series() const { return series_; }
  const Series& series(CaseRef ref) const { return series_[ref.series]; }
  const PipelineFile& file(CaseRef ref) const { return documents_.files[series(ref).document->file]; }

  /// The cases of a series at the points that `choose` returns. If that throws or returns none, the series
  /// loses its sweep, and one case stands for it.
  std::vector<CaseRef> select(size_t series, FunctionRef<std::vector<SweepPoint>(const Sweep&)> choose);

  /// The group lasts as long as this does.
  CaseGroup& keep(CaseGroup group);

  std::string id(CaseRef ref) const { return series(ref).document->qualifier + own_id(ref); }
  /// Its id in a run of its file alone.
  std::string own_id(CaseRef ref) const;
  bool passes_filters(CaseRef ref) const;
  /// Draws those cases of a series that pass the filters. The series must have a sweep.
  SweepSampler sampler(size_t series, const std::vector<SweepSampler::Pin>& pins = {}) const;
  /// The result of a case that has not run: an `error` or a skip if it cannot, else `not_run`.
  CaseResult blank(CaseRef ref) const;
  /// Gives a worker's result its full id, its device and the warnings of its file.
  void complete(CaseRef ref, CaseResult& result) const;
  /// The shell command that runs that case alone.
  std::string rerun_command(CaseRef ref) const;

  /// The files that the case names. The list lasts until the next call.
  const std::vector<NamedFile>& files_of(CaseRef ref);
  bool any_case_saves() const;

 private:
  struct Extra {
    Diagnostics diagnostics;
    std::optional<CaseFiles> files;
    size_t cases = 1;
  };

  void guard(size_t series, FunctionRef<void(Series&)> work);

  const Documents& documents_;
  const SuiteOptions& options_;
  TimeLimit& limit_;
  std::vector<Target> targets_;
  /// These two go together.
  std::vector<Series> series_;
  std::deque<Extra> extras_;
  std::deque<CaseGroup> groups_;
  std::optional<size_t> series_of_files_;
  std::vector<NamedFile> files_;
};

}  // namespace clpipe::core
