#include "bind/possible_launches.hpp"

#include "bind/kernel_table.hpp"
#include "expr/formula.hpp"
#include "program/language.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <variant>

namespace clpipe::core {
namespace {

bool is_turned_off(const StepSpec& step, Declarations& declarations) {
  std::optional<Number> known;
  if (step.when) Diagnostics().attempt([&] { known = Formula(*step.when, declarations).constant(); });
  return known && !known->is_true();
}

void visit_possible_runs(const std::vector<StepSpec>& steps, Declarations& declarations,
                         FunctionRef<void(const RunSpec&)> visit) {
  for (const StepSpec& step : steps) {
    if (is_turned_off(step, declarations)) continue;
    if (const auto* run = std::get_if<RunSpec>(&step.action)) visit(*run);
    for_each_body(step,
                  [&](const std::vector<StepSpec>& body) { visit_possible_runs(body, declarations, visit); });
  }
}

/// This evaluates nothing, so that a pipeline of OpenCL C pays next to nothing for each case.
bool may_be_cuda_cpp(const KernelDecl& decl) {
  if (decl.language) return *decl.language == SourceLanguage::cuda;
  return std::ranges::any_of(decl.files, [](const PathSpec& file) {
    const std::vector<Template::Piece>& pieces = file.text.pieces;
    if (pieces.size() > 1 && pieces.back().text.find('.') == std::string::npos) return true;
    return !pieces.empty() && (pieces.back().value || has_cuda_extension(pieces.back().text));
  });
}

}  // namespace

void for_each_possible_launch(Declarations& declarations,
                              FunctionRef<void(const KernelDecl&, const RunSpec&)> visit) {
  const Pipeline& pipeline = *declarations.chosen().pipeline;
  std::map<std::string_view, const KernelDecl*> kernels;
  for (const KernelDecl& decl : pipeline.kernels) {
    if (!decl.broken) kernels[decl.name.text] = &decl;
  }
  visit_possible_runs(pipeline.steps, declarations, [&](const RunSpec& run) {
    if (const auto found = kernels.find(run.kernel.text); found != kernels.end()) visit(*found->second, run);
  });
}

bool launches_cuda_cpp(const Case& chosen, const DeviceInfo* device, TimeLimit* limit) {
  if (std::ranges::none_of(chosen.pipeline->kernels, may_be_cuda_cpp)) return false;
  Diagnostics dropped;
  Declarations declarations(chosen, device, dropped, limit);
  std::set<const KernelDecl*> seen;
  bool found = false;
  for_each_possible_launch(declarations, [&](const KernelDecl& decl, const RunSpec& /*run*/) {
    if (found || !seen.insert(&decl).second || !may_be_cuda_cpp(decl)) return;
    dropped.attempt([&] {
      Declarations own(declarations, decl);
      found = source_language_of(sources_of(decl, own)) == SourceLanguage::cuda;
    });
  });
  return found;
}

}  // namespace clpipe::core
