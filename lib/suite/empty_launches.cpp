#include "suite/empty_launches.hpp"

#include <fmt/core.h>

#include "result/verdict.hpp"

namespace clpipe::core {

EmptyLaunchAudit::EmptyLaunchAudit(const CaseSpace& space, const CaseList& list)
    : space_(space), list_(list) {
  for (size_t position = 0; position < list.cases.size(); ++position) {
    const Document* document = space.series(list.cases[position]).document;
    if (list.whole_documents.contains(document) && !list.cases[position].is_group)
      documents_[document].last_position = position;
  }
}

void EmptyLaunchAudit::see(size_t position, CaseResult& result) {
  const Document* document = space_.series(list_.cases[position]).document;
  const auto found = documents_.find(document);
  if (found == documents_.end() || list_.cases[position].is_group) return;
  // A case that did not run to its end might have launched the step.
  if (result.status == Status::error || result.status == Status::skipped ||
      result.status == Status::not_run) {
    documents_.erase(found);
    return;
  }
  DocumentTally& tally = found->second;
  for (const LaunchTally& step : result.launch_tallies)
    tally.steps.try_emplace(step.step, step).first->second.launched |= step.launched;
  if (position != tally.last_position) return;

  for (const auto& [id, step] : tally.steps) {
    if (step.launched) continue;
    result.messages.push_back(Message::from(
        {Severity::warning,
         {document->pipeline->where.file, step.offset, step.length},
         fmt::format("the step '{}' never has any work-items, so its kernel did not run", step.label),
         {"a size such as n / 256 rounds down to 0, where ceil_div(n, 256) does not; to leave a step out on "
          "purpose, use 'when'"}}));
  }
  if (space_.options().run.strict) fail_on_warning(result);
}

}  // namespace clpipe::core
