#include "expand/named_files.hpp"

#include <algorithm>
#include <optional>

#include "base/hurry.hpp"
#include "expand/data.hpp"
#include "expand/declarations.hpp"

namespace clpipe::core {

NamedFiles::NamedFiles(const Pipeline& pipeline) {
  for (const KernelDecl& kernel : pipeline.kernels) {
    for (const PathSpec& file : kernel.files) mentions_.push_back({NamedFile::Role::kernel, &file, &kernel});
  }
  for (const MemoryDecl& memory : pipeline.memory) {
    if (memory.init) add(*memory.init, NamedFile::Role::data);
  }
  add(pipeline.steps);
  add(pipeline.verify);
}

void NamedFiles::add(const DataSpec& data, NamedFile::Role role) {
  if (const auto* file = std::get_if<DataSpec::File>(&data.form)) mentions_.push_back({role, &file->path});
  if (const auto* fields = std::get_if<DataSpec::Fields>(&data.form)) {
    for (const DataSpec& field : fields->data) add(field, NamedFile::Role::data);
  }
}

void NamedFiles::add(const std::vector<CheckSpec>& checks) {
  for (const CheckSpec& check : checks) {
    if (const auto* equals = std::get_if<CheckSpec::Equals>(&check.test))
      add(equals->expected, NamedFile::Role::expected);
  }
}

void NamedFiles::add(const std::vector<StepSpec>& steps) {
  const Overloaded add_action{
      [&](const FillSpec& fill) { add(fill.data, NamedFile::Role::data); },
      [&](const SaveSpec& save) { mentions_.push_back({NamedFile::Role::saved, &save.path}); },
      [&](const VerifySpec& verify) { add(verify.checks); },
      [&](const GroupSpec& group) { add(group.steps); },
      [&](const LoopSpec& loop) { add(loop.steps); },
      [&](const StreamsSpec& streams) {
        for (const StreamsSpec::Stream& stream : streams.streams) add(stream.steps);
      },
      [](const auto& /*other*/) {},
  };
  for (const StepSpec& step : steps) std::visit(add_action, step.action);
}

bool NamedFiles::vary() const {
  return std::ranges::any_of(mentions_, [](const Mention& mention) {
    return std::ranges::any_of(mention.path->text.pieces,
                               [](const Template::Piece& piece) { return piece.value.has_value(); });
  });
}

std::vector<NamedFile> NamedFiles::of(const Case& chosen, const DeviceInfo* device) const {
  std::vector<NamedFile> files;
  const Hurry hurry;
  for (const Mention& mention : mentions_) {
    try {
      Diagnostics reported_by_the_case;
      Declarations outer(chosen, device, reported_by_the_case);
      std::optional<Declarations> own;
      Declarations& scope = mention.kernel != nullptr ? own.emplace(outer, *mention.kernel) : outer;
      reported_by_the_case.attempt(
          [&] { files.push_back({mention.role, PathFormula(*mention.path, scope).evaluate(scope)}); });
    } catch (const Hurry::TooSlow&) {
      continue;
    }
  }
  return files;
}

}  // namespace clpipe::core
