#include "suite/case_files.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <variant>
#include <vector>

#include "base/files.hpp"
#include "base/function_ref.hpp"
#include "base/text.hpp"
#include "bind/bind.hpp"
#include "bind/kernel_table.hpp"
#include "expand/data.hpp"
#include "program/language.hpp"
#include "reference/module_files.hpp"
#include "source/gathered.hpp"

namespace clpipe::core {
namespace {

/// Stands in a path for a part that is unknown.
constexpr char unknown_part = '\x01';

bool has_formulas(const Template& text) {
  return std::ranges::any_of(text.pieces,
                             [](const Template::Piece& piece) { return piece.value.has_value(); });
}

bool names_include_folder(const std::optional<Template>& options) {
  return options && std::ranges::any_of(options->pieces, [](const Template::Piece& piece) {
           return piece.text.find("-I") != std::string::npos;
         });
}

}  // namespace

bool NamedFile::matches(const std::string& real_path) const {
  if (!suffix) return real_path == path;
  if (real_path.size() <= path.size() + suffix->size() || !real_path.starts_with(path) ||
      !real_path.ends_with(*suffix))
    return false;
  std::error_code missing;
  return is_unbounded ? std::filesystem::exists(real_path, missing)
                      : std::strchr("0123456789-", real_path[path.size()]) != nullptr;
}

bool NamedFile::may_overlap(const NamedFile& other) const {
  if (!suffix || !other.suffix) return suffix ? matches(other.path) : other.matches(path);
  return (path.starts_with(other.path) || other.path.starts_with(path)) &&
         (suffix->ends_with(*other.suffix) || other.suffix->ends_with(*suffix));
}

std::vector<std::string> NamedFile::existing() const {
  std::vector<std::string> paths;
  std::error_code failure;
  if (!suffix && std::filesystem::is_regular_file(path, failure)) paths.push_back(path);
  if (!suffix) return paths;
  for (std::filesystem::directory_iterator each(path.substr(0, path.rfind('/') + 1), failure), end;
       each != end; each.increment(failure)) {
    if (matches(each->path()) && each->is_regular_file(failure)) paths.push_back(each->path());
  }
  return paths;
}

/// Evaluates things with one case's declarations. Mistakes are dropped, since the case reports them when it
/// runs.
class CaseFiles::Evaluator {
 public:
  Evaluator(const Case& chosen, const DeviceInfo* device, TimeLimit& limit)
      : case_(chosen), device_(device), limit_(limit) {
    limit.restart();
  }

  /// Whether `action` finished. It sees the kernel's own substitutions, if there is a kernel.
  bool attempt(const KernelDecl* kernel, FunctionRef<void(Declarations&)> action) {
    Declarations& top = outer_ ? *outer_ : outer_.emplace(case_, device_, dropped_, &limit_);
    try {
      std::optional<Declarations> own;
      return dropped_.attempt([&] { action(kernel != nullptr ? own.emplace(top, *kernel) : top); });
    } catch (const Error&) {
      // Some of its declarations are left half evaluated.
      outer_.reset();
      was_cut_short_ = true;
      return false;
    }
  }
  bool was_cut_short() const { return was_cut_short_; }

 private:
  const Case& case_;
  const DeviceInfo* device_;
  TimeLimit& limit_;
  Diagnostics dropped_;
  std::optional<Declarations> outer_;
  bool was_cut_short_ = false;
};

CaseFiles::CaseFiles(const Pipeline& pipeline, const DeviceInfo* device, TimeLimit& limit)
    : device_(device), limit_(limit) {
  for (const KernelDecl& kernel : pipeline.kernels) {
    for (const PathSpec& file : kernel.files) mentions_.push_back({NamedFile::Role::kernel, &file, &kernel});
    for (const PathSpec& folder : kernel.include_dirs) vary_ = vary_ || has_formulas(folder.text);
    vary_ = vary_ || (names_include_folder(kernel.options) && has_formulas(*kernel.options));
  }
  for (const MemoryDecl& memory : pipeline.memory) {
    if (memory.init) add(*memory.init, NamedFile::Role::data);
  }
  add(pipeline.steps);
  add(pipeline.verify);
  for (const Mention& mention : mentions_) {
    vary_ = vary_ || !mention.conditions.empty() || has_formulas(mention.path->text) ||
            (mention.role == NamedFile::Role::expected && pipeline.xfail);
  }
}

void CaseFiles::add(const DataSpec& data, NamedFile::Role role) {
  if (const auto* file = std::get_if<DataSpec::File>(&data.form))
    mentions_.push_back({file->update ? role : NamedFile::Role::data, &file->path});
  if (const auto* python = std::get_if<DataSpec::Python>(&data.form)) add_module(*python);
  if (const auto* fields = std::get_if<DataSpec::Fields>(&data.form)) {
    for (const DataSpec& field : fields->data) add(field, NamedFile::Role::data);
  }
}

void CaseFiles::add_module(const DataSpec::Python& python) {
  const std::string start = python.function.pieces.empty() ? "" : python.function.pieces[0].text;
  for (const std::filesystem::path& folder : python.folders) {
    for (const std::string& file : module_files(start.substr(0, start.find(':')), folder)) {
      modules_.push_back({{{{file}}, python.function.where}, folder});
      mentions_.push_back({NamedFile::Role::data, &modules_.back()});
    }
  }
}

void CaseFiles::add(const std::vector<CheckSpec>& checks) {
  for (const CheckSpec& check : checks) {
    const size_t first = mentions_.size();
    if (const auto* equals = std::get_if<CheckSpec::Equals>(&check.test))
      add(equals->expected, NamedFile::Role::expected);
    add_condition(check.when, first);
  }
}

void CaseFiles::add(const std::vector<StepSpec>& steps) {
  const Overloaded add_action{
      [&](const FillSpec& fill) { add(fill.data, NamedFile::Role::data); },
      [&](const SaveSpec& save) { mentions_.push_back({NamedFile::Role::saved, &save.path}); },
      [&](const AppendSpec& append) { mentions_.push_back({NamedFile::Role::saved, &append.path}); },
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

void CaseFiles::add_condition(const std::optional<Expression>& when, size_t first) {
  if (!when) return;
  for (size_t k = first; k < mentions_.size(); ++k) mentions_[k].conditions.push_back(&*when);
}

bool CaseFiles::saves() const {
  return std::ranges::count(mentions_, NamedFile::Role::saved, &Mention::role) > 0;
}

std::optional<NamedFile> CaseFiles::resolve(const Mention& mention, Evaluator& evaluator) {
  PathSpec known = *mention.path;
  for (Template::Piece& piece : known.text.pieces) {
    const auto evaluate = [&](Declarations& scope) { TextFormula({{piece}}, scope).evaluate(scope); };
    if (piece.value && !evaluator.attempt(mention.kernel, evaluate)) piece = {piece.text + unknown_part};
  }
  std::string spelled;
  if (!evaluator.attempt(mention.kernel,
                         [&](Declarations& scope) { spelled = PathFormula(known, scope).evaluate(scope); }))
    return std::nullopt;
  std::string& real = real_paths_[spelled];
  if (real.empty()) real = real_path(spelled);

  NamedFile file{mention.role, real.substr(0, real.find(unknown_part))};
  if (file.path != real) file.suffix = real.substr(real.rfind(unknown_part) + 1);
  file.is_unbounded = evaluator.was_cut_short();
  for (const Expression* condition : mention.conditions) {
    evaluator.attempt(nullptr, [&](Declarations& scope) {
      const std::optional<Number> value = Formula(*condition, scope).constant();
      if (value && !value->is_true()) file.may_be_used = false;
    });
  }
  if (mention.role == NamedFile::Role::expected) {
    // What a case with `xfail` computes is known to be wrong, so it has no say in a golden file.
    evaluator.attempt(nullptr, [&](Declarations& scope) {
      if (xfail_reason(scope)) file.role = NamedFile::Role::reference;
    });
  }
  return file;
}

void CaseFiles::add_headers(const KernelDecl& kernel, Evaluator& evaluator, std::vector<NamedFile>& files) {
  evaluator.attempt(&kernel, [&](Declarations& scope) {
    ProgramSpec spec = sources_of(kernel, scope);
    if (!names_include_folder(kernel.options)) spec.options.clear();
    const auto [headers, is_new] = headers_.try_emplace(program_key(spec));
    // Reading a pipe here would leave nothing for the worker.
    const auto is_stream = [](const ProgramSpec::Piece& piece) {
      std::error_code missing;
      return std::filesystem::is_other(piece.path, missing);
    };
    if (is_new && std::ranges::none_of(spec.pieces, is_stream)) {
      const ProgramSource source = language_of(spec).gather(spec);
      for (const GatheredSource::Header& header : source.gathered().headers)
        headers->second.push_back({NamedFile::Role::kernel, real_path(header.unit.name())});
    }
    files.insert(files.end(), headers->second.begin(), headers->second.end());
  });
}

std::vector<NamedFile> CaseFiles::of(const Case& chosen) {
  Evaluator evaluator(chosen, device_, limit_);
  std::vector<NamedFile> files;
  for (const Mention& mention : mentions_) {
    if (std::optional<NamedFile> file = resolve(mention, evaluator)) files.push_back(std::move(*file));
  }
  for (const KernelDecl& kernel : chosen.pipeline->kernels) add_headers(kernel, evaluator, files);
  return files;
}

}  // namespace clpipe::core
