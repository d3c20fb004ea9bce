#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "capture/fold.hpp"
#include "capture/regions.hpp"
#include "capture/stability.hpp"
#include "capture/survey.hpp"

namespace clpipe::core {

/// How to turn a log into a pipeline.
struct DraftSettings {
  /// Starts the paths of the data files, as `data/` does.
  std::string data_folder;
  /// A trial saves what it would check, in `N/K.bin` for check K of case N. It sweeps the param `trial` over
  /// `trial_poisons`, which are what unwritten memory holds.
  std::vector<int> trial_poisons;
  /// What the trials found, for the checks that are not exact.
  std::map<size_t, CheckStability> stability;
  /// The relative error that checks of reals allow, or 0.
  double tolerance = 0;
  /// Memory that is not written at first starts as zeroes, in place of poison.
  bool zeroes = false;
  /// Which of the values that keep changing come from tables, so that the steps that use them can fold.
  enum class Tables : uint8_t { none, irregular, all } tables = Tables::none;

  bool is_trial() const { return !trial_poisons.empty(); }
};

/// A pipeline in the making. The functions below it fill it in, a record at a time.
struct PipelineDraft {
  /// What a check compares: elements of a type, and where the log has their expected values.
  struct Check {
    Type type;
    RecordedBytes expected;
  };
  /// Memory that only the host uses, for values that steps look up.
  struct Table {
    std::string name;
    Type type;
    std::string elements;
    /// The index of each distinct value, if values are not repeated in it.
    std::map<std::string, size_t> known;
  };
  /// What the draft knows of one slot of memory, at the record that it has reached.
  struct SlotState {
    /// The log's number for the buffer that the slot stands for.
    std::optional<uint64_t> occupant;
    std::optional<std::string> init;
    bool kernel_wrote = false;
    /// What was last written to it or read from it, if nothing has changed it since.
    std::optional<std::pair<MemoryBox, RecordedBytes>> contents;
  };

  PipelineDraft(const CaptureSurvey& its_survey, DraftSettings its_settings);

  /// Appends elements to a table, unless `reuses` is set and it has them. The result is the table's name,
  /// which comes from the first word of its `key`, and the index of the first element.
  std::pair<std::string, size_t> tabulate(const std::string& key, const Type& type,
                                          const std::string& elements, bool reuses);
  /// Data for a region, inline or in a file of the series `stem`. `load` gives the elements, or just one if
  /// all are alike, and is kept until the file is written. The data of a step's `region` may go into a table.
  StepText data_text(const std::string& stem, const Type& type, const Shape& shape,
                     const std::function<std::string()>& load, const CapturedRegion* region = nullptr);
  std::string spelled(const StepText& text) const;
  /// Writes the data files.
  void write_data(const std::filesystem::path& top) const;

  const CaptureSurvey& survey;
  const DraftSettings settings;
  UniqueNames names;
  /// The params that trials and `--tolerance` add.
  std::string trial_name;
  std::string poison_name;
  std::string tolerance_name;
  StepFolder folder;
  std::vector<FoldedStep> steps;
  /// It gave up, since the steps would not fit a pipeline file.
  bool is_too_long = false;
  std::vector<SlotState> slots;
  /// Whether any buffer is used before all of it has been written.
  bool has_unwritten = false;
  /// For each kernel, the sizes and arguments that all its launches share, as lines of its entry.
  std::map<const CapturedKernel*, std::vector<std::string>> defaults;
  std::map<std::string, Table> tables;
  /// Only a trial lists them.
  std::vector<Check> checks;
  size_t check_count = 0;
  size_t checks_written = 0;
  /// The program has read a result, which is memory that a kernel may have written.
  bool has_read_result = false;
  /// The pipeline has a check of a result.
  bool checks_result = false;
  /// What was left out of checks or loosened, and why.
  std::set<std::string> notes;

 private:
  /// The files of one stem, numbered from 1, and the number of each by a digest of its contents.
  struct FileSeries {
    std::vector<std::tuple<Type, Shape, std::function<std::string()>>> files;
    std::map<std::string, size_t> numbers;
    /// The digests of the first few, which are never tabulated.
    std::set<std::string> common;
  };
  std::map<std::string, FileSeries> files_;
};

/// Starts the text of a step that is one check.
constexpr std::string_view check_prefix = "{verify: [";

void draft_launch(PipelineDraft& draft, const RecordedLaunch& launch, const CapturedKernel& kernel);
void draft_check(PipelineDraft& draft, const CapturedRegion& region, RecordedBytes expected);
/// Data that gives every scalar of a type `value`, which is `0` or a param's name, cast to fit. Reals get a
/// multiple of it that is not whole.
std::string uniform_data(const Type& type, const std::string& value);
/// Goes through the whole log.
void draft_steps(PipelineDraft& draft);
/// The YAML document. `top` leads from its file to the captured folder.
std::string draft_document(PipelineDraft& draft, const std::string& top);

}  // namespace clpipe::core
