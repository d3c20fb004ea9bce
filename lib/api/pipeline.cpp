#include <fmt/core.h>

#include <algorithm>
#include <clpipe/pipeline.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/device_state.hpp"
#include "api/results.hpp"
#include "api/supplied_data.hpp"
#include "base/text.hpp"
#include "base/time_limit.hpp"
#include "execute/instance.hpp"
#include "execute/workspace.hpp"
#include "expand/sweep.hpp"
#include "formats/host_array.hpp"
#include "pipeline/load.hpp"

namespace clpipe {
namespace {

std::vector<core::Message> messages_of(const core::Diagnostics& diagnostics) {
  std::vector<core::Message> messages;
  for (const core::Diagnostic& each : diagnostics.sorted()) messages.push_back(core::Message::from(each));
  return messages;
}

const core::Pipeline& document_named(const core::LoadedFile& file, std::string_view name) {
  std::vector<std::string> names;
  for (const auto& document : file.pipelines) {
    if (document->name == name || (name.empty() && file.pipelines.size() == 1)) return *document;
    names.push_back(document->name);
  }
  core::fail_input({}, fmt::format("name one of the file's pipelines: {}", core::join(names, ", ")));
}

}  // namespace

struct Pipeline::State final : core::StepObserver {
  template <class Load>
  State(Load load, std::string_view name) {
    const core::LoadedFile file = load(warnings);
    if (warnings.has_errors()) detail::throw_error(core::Fault::input, messages_of(warnings));
    auto alone = std::make_shared<core::Pipeline>(document_named(file, name));
    if (alone->timeout) {
      core::fail_input(alone->timeout->where,
                       "the library runs a pipeline in this process, and so cannot keep a 'timeout'");
    }
    alone->sweep.clear();
    alone->sweep_is_union = false;
    pipeline = std::move(alone);
  }

  void on_print(std::string_view line) override { output.append(line).push_back('\n'); }

  void on_step(const core::StepInfo& /*step*/) override { limit.check_cancelled(); }
  void on_launch(const core::StepInfo& /*step*/) override { limit.check_cancelled(); }
  void on_pass(uint64_t /*done*/, uint64_t /*passes*/) override { limit.check_cancelled(); }
  core::TimeLimit* time_limit() override { return &limit; }

  Result run(bool keeps_memory, const std::stop_token& stop) {
    cancelled = false;
    const std::stop_callback cancel(stop, [this] { cancelled = true; });
    if (keeps_memory && instance) {
      instance->clear_results();
    } else {
      detail::guarded([&] { start(); });
    }
    return finish();
  }

  /// What has been `set` may decide whether a CUDA kernel runs.
  void open_own_device() {
    if (!own_placement) own_placement = detail::placement_for({}, std::nullopt);
    const core::Sweep sweep(pipeline, overrides,
                            &own_placement->nearest_to(own_placement->backend_of(pipeline)));
    const core::Backend backend = own_placement->backend_of(sweep[{}]);
    if (!device || device->state()->device->info().backend != backend)
      device.emplace(detail::open_state(*own_placement, backend));
  }

  void start() {
    instance.reset();
    if (!device || own_placement) open_own_device();
    detail::DeviceState& state = *device->state();
    const core::Sweep sweep(pipeline, overrides, &state.device->info());
    core::Case chosen = sweep[{}];
    for (const core::Diagnostic& warning : sweep.warnings().sorted()) warnings.add(warning);
    chosen.inputs = inputs;
    state.runtime.programs().expect_edits();
    state.runtime.references().expect_edits();
    instance = std::make_unique<core::Instance>(std::move(chosen), state.runtime, core::RunOptions(), *this);
    if (instance->can_go_on()) std::ranges::for_each(inputs, [&](const auto& input) { id_of(input.first); });
    instance->initialise();
  }

  Result finish() {
    instance->run_steps();
    instance->verify();
    core::CaseResult found = instance->result();
    const std::vector<core::Message> earlier = messages_of(warnings);
    found.messages.insert(found.messages.begin(), earlier.begin(), earlier.end());
    std::string printed = std::exchange(output, {});
    if (found.status == core::Status::error) {
      instance.reset();
      detail::throw_error(found.fault, found.messages);
    }
    Result result = detail::publish(found);
    result.output = std::move(printed);
    return result;
  }

  /// Which members a family has is known only once a case has started.
  void require_memory(std::string_view name) const {
    std::vector<std::string> names;
    for (const core::MemoryDecl& decl : pipeline->memory) {
      if (decl.family ? name.starts_with(decl.name.text + "[") : decl.name.text == name) return;
      names.push_back(decl.name.text + (decl.family ? "[0]" : ""));
    }
    core::fail_input({},
                     fmt::format("the pipeline has no memory '{}'{}", name, core::suggestion(name, names)));
  }

  core::Storage& storage_named(std::string_view name) const {
    require_memory(name);
    if (!instance || instance->workspace() == nullptr)
      core::fail_input({}, fmt::format("'{}' can be read only after a run", name));
    return instance->workspace()->storage({id_of(name)});
  }

  size_t id_of(std::string_view name) const {
    const std::optional<size_t> id = instance->declarations().memory().id_of(name);
    if (!id) core::fail_input({}, fmt::format("the pipeline has no memory '{}'", name));
    return *id;
  }

  core::Diagnostics warnings;
  std::shared_ptr<const core::Pipeline> pipeline;
  std::vector<core::Override> overrides;
  decltype(core::Case::inputs) inputs;
  /// Set if the pipeline opens a device for itself.
  std::optional<core::Placement> own_placement;
  std::optional<Device> device;
  std::atomic<bool> cancelled = false;
  core::TimeLimit limit{0, cancelled};
  std::unique_ptr<core::Instance> instance;
  std::string output;
};

Pipeline::Pipeline(std::unique_ptr<State> state) : state_(std::move(state)) {}
Pipeline::Pipeline(Pipeline&& other) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&& other) noexcept = default;
Pipeline::~Pipeline() = default;

Pipeline Pipeline::from_file(const std::filesystem::path& path, std::string_view name) {
  const auto load = [&](core::Diagnostics& diagnostics) { return core::load_file(path, diagnostics); };
  return detail::guarded([&] { return Pipeline(std::make_unique<State>(load, name)); });
}

Pipeline Pipeline::from_text(std::string text, const std::filesystem::path& folder) {
  const auto load = [&](core::Diagnostics& diagnostics) {
    return core::load_text(std::move(text), folder / "<text>", diagnostics);
  };
  return detail::guarded([&] { return Pipeline(std::make_unique<State>(load, "")); });
}

Pipeline& Pipeline::use(const Device& device) {
  state_->instance.reset();
  state_->own_placement.reset();
  state_->device = device;
  return *this;
}

Pipeline& Pipeline::set(std::string_view name, std::string_view value) {
  detail::guarded([&] {
    if (core::is_settable(*state_->pipeline, name)) return;
    core::fail_input({}, fmt::format("the pipeline declares no '{}' to set{}", name,
                                     core::suggestion(name, core::settable_names(*state_->pipeline))));
  });
  state_->instance.reset();
  core::add_override(state_->overrides, {std::string(name), std::string(value)});
  return *this;
}

Pipeline& Pipeline::set_number(std::string_view name, detail::ScalarType type, const void* value) {
  const std::string text =
      core::to_literal(core::load_value(detail::scalar_of(type), static_cast<const std::byte*>(value)));
  return set(name, text);
}

Pipeline& Pipeline::input_bytes(std::string_view name, detail::ScalarType type,
                                std::span<const std::byte> bytes) {
  detail::guarded([&] { state_->require_memory(name); });
  state_->instance.reset();
  auto values = std::make_shared<const core::SuppliedValues>(
      core::SuppliedValues{std::string(name), detail::scalar_of(type), {bytes.begin(), bytes.end()}});
  state_->inputs[std::string(name)] = [values](const core::FileRequest& request) {
    return core::open_supplied(values, request);
  };
  return *this;
}

Pipeline& Pipeline::input_npy(std::string_view name, std::string npy) {
  detail::guarded([&] { state_->require_memory(name); });
  state_->instance.reset();
  const auto kept = std::make_shared<const std::string>(std::move(npy));
  const core::NpyBytes bytes{{kept, reinterpret_cast<const std::byte*>(kept->data())}, kept->size()};
  const std::string label = fmt::format("the input for '{}'", name);
  state_->inputs[std::string(name)] = [bytes, label](core::FileRequest request) {
    request.label = label;
    request.may_flatten = true;
    return core::open_npy_bytes(request, bytes);
  };
  return *this;
}

Result Pipeline::run() { return run({}); }
Result Pipeline::run_again() { return run_again({}); }
Result Pipeline::run(const std::stop_token& stop) { return state_->run(false, stop); }
Result Pipeline::run_again(const std::stop_token& stop) { return state_->run(true, stop); }

std::string Pipeline::read_npy(std::string_view name) {
  return detail::guarded([&] {
    core::Storage& storage = state_->storage_named(name);
    core::HostArray array{storage.spec().type, core::Region::whole(storage.spec().shape)};
    if (storage.size() > 0) {
      storage.distrust_host_copy();
      array.data = storage.read(storage.all());
    }
    std::string npy;
    npy.reserve(array.npy_size());
    array.write_npy([&](std::span<const std::byte> bytes) {
      npy.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    });
    return npy;
  });
}

size_t Pipeline::scalar_count(std::string_view name) {
  const core::StorageSpec& spec = detail::guarded([&] { return &state_->storage_named(name); })->spec();
  return spec.shape.count() * spec.type.slots().size();
}

void Pipeline::read_into(std::string_view name, detail::ScalarType type, void* values) {
  detail::guarded([&] {
    core::Storage& storage = state_->storage_named(name);
    if (storage.size() == 0) return;
    const core::Type& element = storage.spec().type;
    storage.distrust_host_copy();
    const std::byte* const from = storage.read(storage.all());
    auto* to = static_cast<std::byte*>(values);
    for (const core::Slot& slot : element.slots()) {
      core::convert_values(slot.scalar, from + slot.offset, element.size(), detail::scalar_of(type), to,
                           element.slots().size() * type.size, storage.spec().shape.count(),
                           std::string(name));
      to += type.size;
    }
  });
}

}  // namespace clpipe
