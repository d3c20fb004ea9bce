#include "offload/offloader.hpp"

#include "base/log.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "base/checked.hpp"
#include "expr/scalar_evaluator.hpp"
#include "offload/kernel_writer.hpp"

namespace clpipe::core {
namespace {

/// Keeps warnings back. A part that is evaluated for a kernel may be in a branch that no element takes.
class QuietContext final : public Context {
 public:
  explicit QuietContext(Context& inner) : inner_(inner) {}

  bool has_warned = false;

  Number variable(size_t slot, const Location& where) override { return inner_.variable(slot, where); }
  const std::byte* read(BufferRef buffer, Range elements) override { return inner_.read(buffer, elements); }
  void warn(const Location& /*where*/, std::string /*message*/, std::vector<std::string> /*notes*/) override {
    has_warned = true;
  }

 private:
  Context& inner_;
};

/// Empty if one of them is an error or warns.
std::optional<std::vector<uint64_t>> values_for(const FormulaKernel& kernel, const TypedTree& tree,
                                                Context& context) {
  QuietContext quiet(context);
  Evaluation evaluation(tree, quiet);
  const Overloaded bits_of{
      [](uint64_t given) { return given; },
      [&](const Node* node) { return node->known ? node->bits : evaluation.once(*node); },
  };
  std::vector<uint64_t> values;
  try {
    for (const FormulaKernel::Value& value : kernel.values) values.push_back(std::visit(bits_of, value));
  } catch (const Error& error) {
    if (error.fault() != Fault::input) throw;
    return std::nullopt;
  }
  return quiet.has_warned ? std::nullopt : std::optional(values);
}

/// The fewest elements that go to the device whatever that costs, if the environment says.
std::optional<uint64_t> forced_threshold() {
  const char* given = std::getenv("CLPIPE_OFFLOAD_FROM");
  return given != nullptr && *given != '\0' ? std::optional(std::strtoull(given, nullptr, 10)) : std::nullopt;
}

}  // namespace

struct Offloader::State {
  bool run(const OffloadTask& task, KernelJob job, const Tolerance& tolerance, OffloadSite& site) {
    const TypedTree& tree = task.formula.tree();
    const std::optional<FormulaKernel> written = kernel_if_worthwhile(task, job);
    const auto values = written ? values_for(*written, tree, site.context()) : std::nullopt;
    const std::unique_ptr<Kernel> kernel = values ? build(*written) : nullptr;
    if (!kernel) return false;

    Launch call{kernel.get(), {}, std::vector<Launch::Argument>(first_input)};
    for (const BufferRef input : written->inputs) {
      Buffer* buffer = site.input(input);
      if (buffer == nullptr) return false;
      call.arguments.emplace_back(Launch::Memory(buffer));
    }
    for (const uint64_t value : *values) call.arguments.emplace_back(Launch::value_of(value));
    const RandomKey key = random_key(tree.space->seed, tree.space->name, task.draw);
    const Range scalars = task.elements.scaled(task.type.width());
    return launch(call, site,
                  {.first_scalar = scalars.begin,
                   .end_scalar = scalars.end,
                   .random_key = uint64_t{key[1]} << 32 | key[0],
                   .most_abs = tolerance.abs,
                   .most_rel = tolerance.rel,
                   .most_ulp = tolerance.ulp});
  }

  /// A CPU device would only take the host's own cores. Elsewhere a kernel is built once the host would have
  /// done `work_of_a_build` for it, in one task or, as in a sweep, in several.
  std::optional<FormulaKernel> kernel_if_worthwhile(const OffloadTask& task, KernelJob job) {
    constexpr size_t fewest_elements = size_t{1} << 10;
    constexpr double work_of_a_launch = 0x1p18;
    constexpr double work_of_a_build = 0x1p24;
    constexpr size_t most_remembered = 1024;
    const DeviceInfo& info = device.info();
    if (!info.exact_reals || (info.is_cpu && !forced) || task.elements.empty()) return std::nullopt;
    if (task.elements.size() < forced.value_or(fewest_elements)) return std::nullopt;
    std::optional<FormulaKernel> kernel = write_kernel(task.formula.tree(), task.type, job);
    if (!kernel || forced) return kernel;
    const double work = kernel->weight * static_cast<double>(task.elements.size() * task.type.width());
    if (work < work_of_a_launch) return std::nullopt;
    if (work_seen.size() == most_remembered) work_seen.clear();
    const double so_far = work_seen[std::hash<std::string>()(kernel->source)] += work;
    return so_far >= work_of_a_build ? kernel : std::nullopt;
  }

  /// Null if the driver's compiler refuses it.
  std::unique_ptr<Kernel> build(const FormulaKernel& written) {
    const std::string name = "formula.cl";
    try {
      Diagnostics ignored;
      program =
          programs.get({.pieces = {{name, SourceText::standalone(name, written.source)}}}, ignored).program;
      return program->make_kernel(program->signatures().at(0));
    } catch (const Error& error) {
      if (error.fault() == Fault::driver) throw;
      log_detail("a formula stays on the host, since its kernel did not build:\n{}",
                 error.diagnostic().render());
      return nullptr;
    }
  }

  /// Whether no work item raised the flag.
  bool launch(Launch& call, OffloadSite& site, KernelSettings settings) {
    constexpr size_t most_items = size_t{1} << 28;
    constexpr std::array<std::byte, 4> lowered{};
    if (!flag) flag = device.make_buffer(lowered.size());
    call.arguments[0] = Launch::Memory(flag.get());
    call.arguments[1] = Launch::Memory(&site.target());
    Queue& queue = site.queue();
    queue.fill(*flag, {0, lowered.size()}, lowered, nullptr);
    const size_t group =
        std::min<size_t>({256, call.kernel->max_work_group_size(), device.info().max_work_item_sizes[0]});
    for (; settings.first_scalar < settings.end_scalar; settings.first_scalar += most_items) {
      const auto fields = std::bit_cast<std::array<uint64_t, first_input - first_setting>>(settings);
      for (size_t k = 0; k < fields.size(); ++k)
        call.arguments[first_setting + k] = Launch::value_of(fields[k]);
      const size_t items = std::min(most_items, settings.end_scalar - settings.first_scalar);
      call.size = {.global = {round_up(items, group), 1, 1}, .local = {group, 1, 1}};
      queue.launch(call, nullptr);
    }
    bool is_lowered = false;
    const auto look = [&](size_t, std::span<const std::byte> bytes) {
      is_lowered = std::ranges::equal(bytes, lowered);
    };
    queue.read(*flag, {0, lowered.size()}, lowered.size(), look, nullptr);
    return is_lowered;
  }

  static constexpr size_t first_setting = 2;
  static constexpr size_t first_input = first_setting + sizeof(KernelSettings) / 8;

  Device& device;
  ProgramCache& programs;
  /// That of the kernel in use.
  std::shared_ptr<BuiltProgram> program;
  std::unique_ptr<Buffer> flag;
  /// By the hash of a kernel's source.
  std::unordered_map<size_t, double> work_seen;
  std::optional<uint64_t> forced = forced_threshold();
};

Offloader::Offloader(Device& device, ProgramCache& programs)
    : state_(std::make_unique<State>(State{device, programs})) {}

Offloader::~Offloader() = default;

bool Offloader::fill(const OffloadTask& task, OffloadSite& site) {
  return state_->run(task, KernelJob::fill, {}, site);
}

bool Offloader::all_match(const OffloadTask& task, const Tolerance& tolerance, OffloadSite& site) {
  return !tolerance.norm && state_->run(task, KernelJob::check, tolerance, site);
}

}  // namespace clpipe::core
