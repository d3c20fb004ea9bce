#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/diagnostic.hpp"
#include "data/number.hpp"
#include "data/terms.hpp"

namespace clpipe::core {

// What a run found. All of it survives a round trip through JSON.

enum class Status : uint8_t { passed, failed, error, skipped, xfailed, not_run };

/// A Diagnostic that has left its process.
struct Message {
  Severity severity = Severity::error;
  std::string file;
  size_t line = 0;
  size_t column = 0;
  std::string text;
  /// As the console shows it.
  std::string rendered;
  /// It is in no report.
  Cause cause = Cause::other;

  static Message from(const Diagnostic& diagnostic);
};

struct Mismatch {
  /// Flat, in the whole buffer.
  uint64_t index = 0;
  /// `c[3, 7].x`.
  std::string element;
  Number expected;
  Number actual;
  bool looks_unwritten = false;
};

/// A small picture of a failed check. Each cell stands for a block of elements, and shows the worst of them.
struct Preview {
  size_t columns = 0;
  size_t rows = 0;
  /// The region's own extents; `height` is 1 for a flat one.
  uint64_t width = 0;
  uint64_t height = 0;
  std::vector<double> expected;
  std::vector<double> actual;
  /// 1 where an element of the cell failed.
  std::vector<uint8_t> failed;

  /// Which elements the cells show. Indices are flat, in the whole buffer.
  struct Origin {
    std::string buffer;
    std::vector<uint64_t> shape;
    /// How many planes of a region of three or four axes are stacked as rows; otherwise 1.
    uint64_t planes = 1;
    /// The region's first and last elements.
    uint64_t first = 0;
    uint64_t last = 0;
    /// One for each cell.
    std::vector<uint64_t> indices;
    /// Each cell's scalar within its element, as `.x`. Empty for a buffer of scalars.
    std::vector<std::string> paths;
  };
  std::optional<Origin> origin;
};

struct CheckResult {
  std::string name;
  std::string file;
  size_t line = 0;
  /// `passed`, `failed`, or `skipped` if its `when` never held.
  Status status = Status::skipped;
  /// Elements compared, and those that differ, in the failing pass or else the last.
  uint64_t elements = 0;
  uint64_t mismatches = 0;
  std::vector<Mismatch> first;
  std::optional<Mismatch> worst;
  /// The loops around a failure, as `t = 3, pass 2`; or empty.
  std::string pass;
  /// A failure in words, complete: a summary line, then the details.
  std::vector<std::string> explanation;
  std::optional<Preview> preview;
};

struct Counts {
  uint64_t builds = 0;
  uint64_t launches = 0;
  uint64_t empty_launches = 0;
  uint64_t cross_stream_waits = 0;
  uint64_t bytes_to_device = 0;
  uint64_t bytes_to_host = 0;
};

struct Seconds {
  double build = 0;
  double init = 0;
  double steps = 0;
  double verify = 0;
};

/// A file that `save` wrote, or that `--update` means to.
struct WrittenFile {
  /// Absolute, with links resolved.
  std::string path;
  std::string digest;
  /// For `--update`: how the values differ from those that the file held, in words.
  std::optional<std::string> change;
  /// For `--update`: the hidden file that holds the bytes, which whoever runs the cases commits or removes.
  std::string staged;
};

inline bool is_staged(const WrittenFile& file) { return !file.staged.empty(); }

/// What `append` steps wrote to one file, thinned out for a plot.
struct AppendedTable {
  /// As the pipeline gives it.
  std::string path;
  std::vector<std::string> columns;
  /// In the file.
  uint64_t rows = 0;
  /// Some hundreds of evenly spaced rows, and the last, one after another.
  std::vector<double> values;
};

/// Device commands in time.
struct Timeline {
  struct Command {
    std::string name;
    /// `launch`, `copy`, `fill`, `upload` or `download`.
    std::string kind;
    /// An index into `tracks`.
    size_t track = 0;
    /// Nanoseconds on the device's clock.
    uint64_t start = 0;
    uint64_t end = 0;
    size_t line = 0;
    uint64_t bytes = 0;
  };
  /// Indices into `commands`: `to` waited for `from`.
  struct Wait {
    size_t from = 0;
    size_t to = 0;
    std::string reason;
  };

  std::vector<std::string> tracks;
  std::vector<Command> commands;
  std::vector<Wait> waits;
  /// Commands past the bound on its size.
  uint64_t left_out = 0;
};

/// Seconds, over the repetitions of `bench`.
struct Timing {
  double median = 0;
  /// Half the distance between the quartiles.
  double spread = 0;
  double least = 0;
  uint64_t samples = 0;
};

struct BenchResult {
  /// One kernel's share of a repetition, from device timestamps.
  struct KernelTiming {
    std::string name;
    uint64_t launches = 0;
    /// Over all those launches: as declared, or else its buffer arguments, read-only ones once and others
    /// twice.
    uint64_t bytes = 0;
    Timing time;
    /// Over those launches that declare them.
    std::optional<double> flops;
  };

  Timing whole;
  std::vector<KernelTiming> kernels;
  /// The `-p` options that choose this case, quoted for a shell.
  std::string flags;
  /// `whole` of the same case in `--baseline`.
  std::optional<Timing> baseline;
};

/// What became of one `run` step in one case. It passes from a worker to its parent, and is in no report.
struct LaunchTally {
  /// Its Step::serial, which is the same in every case of a pipeline.
  size_t step = 0;
  /// Where its pipeline's file spells it.
  uint32_t offset = 0;
  uint32_t length = 0;
  std::string label;
  /// False if it came round, but never with any work-items.
  bool launched = false;
};

struct CaseResult {
  using Value = std::variant<Number, std::string>;

  std::string id;
  std::string file;
  /// Where its document starts.
  size_t line = 0;
  std::vector<std::pair<std::string, Value>> params;
  std::string device;
  Backend backend = Backend::opencl;

  Status status = Status::not_run;
  /// For an `error`.
  Fault fault = Fault::input;
  bool unchecked = false;
  /// One line on why it did not simply pass.
  std::string message;
  /// Errors and warnings. A loop that did not converge and a sanitizer's finding are errors here.
  std::vector<Message> messages;
  std::vector<CheckResult> checks;
  std::vector<std::pair<std::string, Number>> records;
  std::vector<AppendedTable> tables;
  /// What `print` steps and kernels printed. Whoever runs the case gathers it.
  std::string output;

  Counts counts;
  Seconds seconds;
  std::vector<WrittenFile> written;
  /// Under `--update`, its kernels, and its data files other than expected values. Like WrittenFile::path.
  std::vector<std::string> inputs;
  /// For each `run` step that came round.
  std::vector<LaunchTally> launch_tallies;
  std::optional<Timeline> timeline;
  std::optional<BenchResult> bench;
  /// Under `tune`, for a case that has passed: the value that the search judges it by.
  std::optional<double> aim;
  /// For a case that failed or broke: the shell command that runs it alone.
  std::string rerun;
};

std::string value_text(const CaseResult::Value& value);
/// The device's name, with ` (CUDA)` after it for a case on that back end.
std::string device_label(const CaseResult& result);

/// Turns an `error` into a skip for the same reason, if all its errors have this cause and no check has
/// failed.
void skip_if_caused_by(Cause cause, CaseResult& result);

/// Makes `result` an `error` because of `message`. An earlier error keeps its place as the reason.
void add_error(CaseResult& result, Fault fault, Message message);

/// A part of a run. The run's cases are dealt to its shards in turn.
struct Shard {
  /// A kernel, a header or a data file that the shard's cases read.
  struct Input {
    /// Counts the run's pipeline files from 0. `path` is from that file's folder.
    size_t pipeline = 0;
    std::string path;
    std::string digest;
  };
  /// From 1.
  size_t index = 1;
  size_t count = 1;
  /// In all the shards together.
  size_t cases = 0;
  /// The same for every shard of one run.
  std::string fingerprint;
  std::vector<Input> inputs;
  /// The place of each of its cases in the whole run, where groups of cases are dealt together.
  std::optional<std::vector<size_t>> positions;
};

/// One search of `tune`: for a pipeline on a device, and for one value of each `--per` axis.
struct SearchResult {
  struct Leader {
    std::string id;
    /// In RunResult::cases.
    size_t position = 0;
    /// Noise cannot tell it from the winner.
    bool is_tied = false;
  };

  /// As the user spelled it.
  std::string aim;
  bool maximizes = false;
  /// The aim is the time itself, in seconds.
  bool is_time = false;
  /// `n=10`, or empty.
  std::string per;
  /// Its cases are those of RunResult::cases from `first` on.
  size_t first = 0;
  size_t tries = 0;
  /// It tried every case that there is.
  bool is_exhaustive = false;
  /// The best first. There are none if no case passed.
  std::vector<Leader> leaders;
  /// The `-p` options that choose the winner, quoted for a shell.
  std::string flags;
};

/// A line of the journal of `tune`.
struct JournalEntry {
  /// Counts the run's searches from 0.
  size_t search = 0;
  /// The case's id within its sweep.
  std::string point;
  /// Spent on the run so far.
  double seconds = 0;
  /// What the results rest on, where no earlier line has it: a description, and a digest or a value.
  std::vector<std::pair<std::string, std::string>> inputs;
  CaseResult result;
};

/// What every report is written from.
struct RunResult {
  std::vector<CaseResult> cases;
  double seconds = 0;
  bool interrupted = false;
  /// What broke that no one case is to blame for.
  std::vector<Message> errors;
  std::optional<Shard> shard;
  std::vector<SearchResult> searches;
};

}  // namespace clpipe::core
