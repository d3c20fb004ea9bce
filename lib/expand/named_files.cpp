#include "expand/named_files.hpp"

#include <algorithm>
#include <optional>

#include "base/function_ref.hpp"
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
    const size_t first = mentions_.size();
    if (const auto* equals = std::get_if<CheckSpec::Equals>(&check.test))
      add(equals->expected, NamedFile::Role::expected);
    add_condition(check.when, first);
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
  for (const StepSpec& step : steps) {
    const size_t first = mentions_.size();
    std::visit(add_action, step.action);
    add_condition(step.when, first);
  }
}

void NamedFiles::add_condition(const std::optional<Expression>& when, size_t first) {
  if (!when) return;
  for (size_t k = first; k < mentions_.size(); ++k) mentions_[k].conditions.push_back(&*when);
}

bool NamedFiles::vary() const {
  return std::ranges::any_of(mentions_, [](const Mention& mention) {
    return !mention.conditions.empty() ||
           std::ranges::any_of(mention.path->text.pieces,
                               [](const Template::Piece& piece) { return piece.value.has_value(); });
  });
}

std::vector<NamedFile> NamedFiles::of(const Case& chosen, const DeviceInfo* device) const {
  const Hurry hurry;
  Diagnostics reported_by_the_case;
  std::optional<Declarations> outer;
  const auto in_scope_of = [&](const Mention& mention, FunctionRef<void(Declarations&)> evaluate) {
    Declarations& top = outer ? *outer : outer.emplace(chosen, device, reported_by_the_case);
    try {
      std::optional<Declarations> own;
      Declarations& scope = mention.kernel != nullptr ? own.emplace(top, *mention.kernel) : top;
      return reported_by_the_case.attempt([&] { evaluate(scope); });
    } catch (const Hurry::TooSlow&) {
      // Some of its declarations are left half evaluated.
      outer.reset();
      return false;
    }
  };
  std::vector<NamedFile> files;
  for (const Mention& mention : mentions_) {
    NamedFile file{mention.role};
    if (!in_scope_of(mention, [&](Declarations& scope) {
          file.path = PathFormula(*mention.path, scope).evaluate(scope);
        }))
      continue;
    for (const Expression* condition : mention.conditions) {
      in_scope_of(mention, [&](Declarations& scope) {
        const std::optional<Number> known = Formula(*condition, scope).constant();
        if (known && !known->is_true()) file.may_be_used = false;
      });
    }
    files.push_back(std::move(file));
  }
  return files;
}

}  // namespace clpipe::core
