// The text of a captured pipeline.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/text.hpp"
#include "capture/draft.hpp"

namespace clpipe::core {
namespace {

std::string draft_section(std::string_view key, const std::string& lines) {
  return lines.empty() ? "" : fmt::format("\n{}:\n{}", key, lines);
}

std::string draft_params(const PipelineDraft& draft) {
  const DraftSettings& settings = draft.settings;
  if (settings.tolerance > 0)
    return fmt::format("\nparams: {{{}: {}}}\n", draft.tolerance_name, settings.tolerance);
  if (!settings.is_trial()) return "";
  // With no unwritten memory, only the trials that repeat the first can show anything.
  std::vector<std::string> cases;
  for (const int poison : settings.trial_poisons) {
    if (draft.has_unwritten || poison == settings.trial_poisons.front())
      cases.push_back(
          fmt::format("{{{}: {}, {}: {}}}", draft.trial_name, cases.size(), draft.poison_name, poison));
  }
  return fmt::format("params: {{{}: 0, {}: 0}}\nsweep: [{}]\n", draft.trial_name, draft.poison_name,
                     join(cases, ", "));
}

std::string draft_types(const CaptureSurvey& survey) {
  std::string lines;
  for (const Type& type : survey.structs) {
    std::vector<std::string> members;
    for (const Field& field : type.fields()) {
      members.push_back(field.count
                            ? fmt::format("{}: \"{}[{}]\"", field.name, field.type.name(), *field.count)
                            : fmt::format("{}: {}", field.name, field.type.name()));
    }
    lines += fmt::format("  {}: {{struct: {{{}}}}}\n", type.name(), join(members, ", "));
  }
  return lines;
}

std::string draft_memory(PipelineDraft& draft) {
  std::string lines;
  for (size_t slot = 0; slot < draft.slots.size(); ++slot) {
    const CapturedMemory& memory = draft.survey.memory[slot];
    std::optional<std::string> init = draft.slots[slot].init;
    if (!init && draft.settings.is_trial()) init = uniform_data(memory.type, draft.poison_name);
    if (!init && draft.settings.zeroes) init = uniform_data(memory.type, "0");
    lines += fmt::format("  {}: {{{}{}}}\n", memory.name, memory.form(), init ? ", init: " + *init : "");
  }
  for (const auto& [key, table] : draft.tables) {
    const size_t count = table.elements.size() / table.type.size();
    const StepText data =
        draft.data_text(table.name, table.type, {count}, [&own = table] { return own.elements; });
    lines += fmt::format("  {}: {{type: {}, shape: {}, init: {}}}\n", table.name, table.type.name(), count,
                         draft.spelled(data));
  }
  return lines;
}

std::string draft_kernels(const PipelineDraft& draft, const std::string& top) {
  std::string lines;
  for (const CapturedKernel& kernel : draft.survey.kernels) {
    const auto defaults = draft.defaults.find(&kernel);
    if (defaults == draft.defaults.end()) continue;
    std::vector<std::string> files;
    for (const std::string& file : kernel.program->files) files.push_back(top + file);
    lines += fmt::format("  {}:\n    file: {}\n", kernel.key,
                         files.size() == 1 ? files[0] : "[" + join(files, ", ") + "]");
    if (kernel.key != kernel.signature->name) lines += fmt::format("    entry: {}\n", kernel.signature->name);
    if (!kernel.program->options.empty())
      lines += fmt::format("    options: {}\n", yaml_word(kernel.program->options));
    if (kernel.overlaps) lines += "    overlap: allow\n";
    for (const std::string& line : defaults->second) lines += fmt::format("    {}\n", line);
  }
  return lines;
}

/// Whether any term moves with the loop that is `depth` loops out from these steps.
bool uses_loop_variable(std::span<const FoldedStep> steps, size_t depth) {
  return std::ranges::any_of(steps, [&](const FoldedStep& step) {
    return uses_loop_variable(step.body, depth + 1) ||
           std::ranges::any_of(step.terms,
                               [&](const FoldedStep::Term& term) { return term.strides[depth] != 0; });
  });
}

class StepListing {
 public:
  explicit StepListing(PipelineDraft& draft) : draft_(draft) {}

  std::string line(const FoldedStep& step) const {
    return spelled_step(step, [&](size_t slot) { return draft_.survey.memory[slot].name; }, enclosing_);
  }

  std::string lines(std::span<const FoldedStep> steps, const std::string& indent) {
    std::string text;
    for (const FoldedStep& step : steps)
      text += step.body.empty() ? indent + "- " + line(step) + "\n" : loop(step, indent);
    return text;
  }

 private:
  std::string loop(const FoldedStep& step, const std::string& indent) {
    constexpr std::array wanted = {"k", "j", "m"};
    const size_t depth = enclosing_.size();
    if (variables_.size() == depth) variables_.push_back(draft_.names.take(wanted[depth % wanted.size()]));
    std::string text = fmt::format("{}- loop: {}\n", indent, step.passes);
    if (uses_loop_variable(step.body, 0)) text += fmt::format("{}  as: {}\n", indent, variables_[depth]);
    enclosing_.insert(enclosing_.begin(), variables_[depth]);
    text += indent + "  steps:\n" + lines(step.body, indent + "    ");
    enclosing_.erase(enclosing_.begin());
    for (const std::vector<size_t>& cycle : step.swaps) {
      std::vector<std::string> names;
      for (const size_t slot : cycle) names.push_back(draft_.survey.memory[slot].name);
      text += fmt::format("{}    - swap: [{}]\n", indent, join(names, ", "));
    }
    return text;
  }

  PipelineDraft& draft_;
  /// A name for each depth, from the outermost loop; and the names of the current loops, from the innermost.
  std::vector<std::string> variables_;
  std::vector<std::string> enclosing_;
};

}  // namespace

std::string draft_document(PipelineDraft& draft, const std::string& top) {
  StepListing listing(draft);
  std::span<const FoldedStep> steps = draft.steps;
  std::string final_checks;
  for (; !steps.empty() && steps.back().text.starts_with(check_prefix);
       steps = steps.first(steps.size() - 1)) {
    const std::string step = listing.line(steps.back());
    const size_t start = check_prefix.size();
    final_checks.insert(0, fmt::format("  - {}\n", step.substr(start, step.rfind(']') - start)));
  }
  return draft_params(draft) + draft_section("types", draft_types(draft.survey)) +
         draft_section("memory", draft_memory(draft)) + draft_section("kernels", draft_kernels(draft, top)) +
         draft_section("steps", listing.lines(steps, "  ")) + draft_section("verify", final_checks);
}

}  // namespace clpipe::core
