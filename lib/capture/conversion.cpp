#include "capture/conversion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "source/gathered.hpp"

namespace clpipe::core {
namespace {

/// A pipeline of up to this many steps has its values spelled out, even if tables would shorten it.
constexpr size_t most_plain_steps = 40;

bool uses_atomics(const CaptureSurvey& survey) {
  const auto has_any = [](const auto& part) { return part.unit.code().find("atom") != std::string::npos; };
  return std::ranges::any_of(survey.kernels, [&](const CapturedKernel& kernel) {
    const GatheredSource& source = kernel.program->built->source().gathered();
    return std::ranges::any_of(source.pieces, has_any) || std::ranges::any_of(source.headers, has_any);
  });
}

}  // namespace

LogConversion::LogConversion(const std::filesystem::path& log, bool program_failed, KernelFolder& kernels)
    : log_(log, program_failed), survey_(log_, kernels) {}

std::unique_ptr<PipelineDraft> LogConversion::shortest_draft(DraftSettings settings) const {
  using enum DraftSettings::Tables;
  std::unique_ptr<PipelineDraft> best;
  for (const DraftSettings::Tables tables : {none, irregular, all}) {
    settings.tables = tables;
    auto draft = std::make_unique<PipelineDraft>(survey_, settings);
    draft_steps(*draft);
    if (!best || best->is_too_long || 2 * written_length(draft->steps) <= written_length(best->steps))
      best = std::move(draft);
    if (written_length(best->steps) <= most_plain_steps) break;
  }
  return best;
}

void LogConversion::try_out(const std::filesystem::path& scratch, ReplayFunction replay,
                            size_t most_repeats) {
  if (survey_.last_read == 0) return;
  const bool may_race = uses_atomics(survey_);
  std::vector<int> poisons(std::max<size_t>(may_race ? most_repeats : 0, 3), 0);
  poisons.insert(poisons.end(), {101, -77});
  const auto draft = shortest_draft({.data_folder = "data/", .trial_poisons = poisons});
  if (draft->checks.empty()) return;
  write_file(scratch / "trial.yaml", draft_document(*draft, "../../"));
  draft->write_data(scratch);
  const size_t trials = std::min(replay(scratch / "trial.yaml").size(), poisons.size());
  for (size_t number = 0; number < draft->checks.size(); ++number) {
    const auto& [type, expected] = draft->checks[number];
    CheckSamples samples{.recorded = log_.bytes(expected), .may_race = may_race};
    for (size_t trial = 0; trial < trials; ++trial) {
      const std::filesystem::path saved = scratch / fmt::format("{}/{}.bin", trial, number);
      if (std::filesystem::exists(saved))
        (poisons[trial] == 0 ? samples.repeated : samples.poisoned)
            .push_back(read_file(saved, expected.size));
    }
    if (samples.repeated.empty()) continue;
    if (CheckStability found = judge_stability(type, samples); !found.is_exact())
      stability_[number] = std::move(found);
  }
  std::filesystem::remove_all(scratch);
}

std::string LogConversion::write(const std::filesystem::path& top, DraftSettings settings) {
  settings.stability = stability_;
  const auto draft = shortest_draft(std::move(settings));
  std::string document = draft_document(*draft, "");
  draft->write_data(top);
  steps = written_length(draft->steps);
  checks = draft->checks_written;
  checks_result = draft->checks_result;
  notes = draft->notes;
  is_cut_short = draft->is_too_long;
  return document;
}

}  // namespace clpipe::core
