#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <clpipe/kernel.hpp>

#include "api/array_state.hpp"
#include "base/text.hpp"
#include "bind/kernel_table.hpp"
#include "bind/launch_rules.hpp"
#include "execute/kernel_call.hpp"
#include "program/language.hpp"
#include "source/c_text.hpp"

namespace clpipe {
namespace {

using Form = core::Parameter::Form;

core::LaunchSize size_of_launch(const Launch& launch, const core::Signature& signature,
                                bool allows_partial_groups) {
  core::LaunchSize size{.rank = launch.global.size()};
  if (size.rank < 1 || size.rank > 3 || (!launch.local.empty() && launch.local.size() != size.rank)) {
    core::fail_input({}, "a launch has one to three global sizes, and as many local sizes or none");
  }
  std::ranges::copy(launch.global, size.global.begin());
  if (!launch.local.empty()) size.local = {1, 1, 1};
  std::ranges::copy(launch.local, size.local.begin());
  if (launch.local.empty() && !signature.required_local) return size;
  core::apply_required_local(size, signature, {});
  for (size_t axis = 0; axis < size.global.size(); ++axis)
    core::check_whole_groups(size.global[axis], size.local[axis], allows_partial_groups, {});
  return size;
}

[[noreturn]] void refuse(const core::Parameter& parameter, std::string_view reason) {
  core::fail_input({}, fmt::format("parameter '{}' {}", parameter.name, reason));
}

}  // namespace

struct Kernel::State {
  State(const Device& home, core::ProgramSpec::Piece piece, std::string_view name, std::string_view options)
      : device(home.state()) {
    core::Diagnostics warnings;
    device->runtime.programs().expect_edits();
    core::ProgramSpec spec{.pieces = {std::move(piece)}, .options = std::string(options)};
    // Text has no extension to go by, and only CUDA C++ has this word.
    if (spec.pieces.front().text && core::has_word(spec.pieces.front().text->text, "__global__") &&
        !core::has_word(spec.pieces.front().text->text, "__kernel"))
      spec.language = core::SourceLanguage::cuda;
    if (core::source_language_of(spec) == core::SourceLanguage::cuda)
      spec.name_expressions = {std::string(name)};
    program = device->runtime.programs().get(spec, warnings).program;
    signature = core::find_entry_point(*program, std::string(name), {});
    own_parameters = signature.parameters.size();
    if (signature.language == core::SourceLanguage::cuda)
      signature.parameters.push_back(core::shared_bytes_parameter());
    call = std::make_unique<core::KernelCall>(*program, signature, device->device->info());
  }

  void set_value(size_t index, const Argument& argument) const {
    const core::Parameter& parameter = signature.parameters[index];
    if (argument.use_ != Argument::Use::value || !parameter.type)
      refuse(parameter, "takes a value of type " + parameter.type_name);
    const core::Type& type = *parameter.type;
    if (argument.count_ != 1 && argument.count_ != type.width()) {
      refuse(parameter, fmt::format("has type {}, but was given {}", type.name(),
                                    core::counted(argument.count_, "value")));
    }
    std::array<std::byte, core::largest_value_argument> bytes{};
    for (size_t lane = 0; lane < type.width(); ++lane) {
      const std::byte* const given = &argument.bytes_[lane % argument.count_ * argument.type_.size];
      core::store_lane(parameter, lane, core::load_value(detail::scalar_of(argument.type_), given), {},
                       bytes.data());
    }
    call->set_value(index, std::span(bytes).first(parameter.size));
  }

  void set_pointer(size_t index, const Argument& argument) const {
    const core::Parameter& parameter = signature.parameters[index];
    if (argument.use_ == Argument::Use::null) return call->set_null(index);
    if (argument.array_ == nullptr) refuse(parameter, "takes in(array), out(array), inout(array) or nullptr");
    if (argument.array_->device != device) refuse(parameter, "was given an array of another Device");
    if (argument.use_ != Argument::Use::in && parameter.access == core::Access::read)
      refuse(parameter, "is read-only, so it takes in(array)");
    core::Storage& storage = argument.array_->storage;
    call->memory().push_back(
        {index, storage.spec().name, {}, &storage, storage.all(), argument.use_ != Argument::Use::in});
    const core::Type& type = storage.spec().type;
    if (const auto mismatch = core::pointer_mismatch(*program, parameter, type)) {
      refuse(parameter, fmt::format("points to {}, but the array holds {}{}", parameter.type_name,
                                    type.name(), *mismatch));
    }
  }

  void set_arguments(std::span<const Argument> arguments) const {
    const bool gives_shared =
        arguments.size() > own_parameters && arguments.back().use_ == Argument::Use::local;
    if (arguments.size() != (gives_shared ? signature.parameters.size() : own_parameters)) {
      core::fail_input({}, fmt::format("kernel '{}' takes {}, but was given {}", signature.name,
                                       core::counted(own_parameters, "argument"), arguments.size()));
    }
    call->memory().clear();
    if (signature.parameters.size() > own_parameters)
      call->set_local(own_parameters, gives_shared ? arguments.back().count_ : 0);
    for (size_t index = 0; index < own_parameters; ++index) {
      const core::Parameter& parameter = signature.parameters[index];
      const Argument& argument = arguments[index];
      if (parameter.form == Form::value) {
        set_value(index, argument);
      } else if (parameter.form == Form::local_pointer) {
        const size_t limit = device->device->info().local_memory;
        const size_t unit = std::max<size_t>(parameter.size, 1);
        if (argument.use_ != Argument::Use::local || argument.count_ == 0 || argument.count_ > limit / unit) {
          refuse(parameter, fmt::format("takes local(count), with a count from 1 to {}", limit / unit));
        }
        call->set_local(index, argument.count_ * unit);
      } else if (parameter.form == Form::global_pointer || parameter.form == Form::constant_pointer) {
        set_pointer(index, argument);
      } else {
        refuse(parameter, "is an image or a sampler, which only a Pipeline can give");
      }
    }
  }

  void submit(std::span<const Argument> arguments) const {
    // What is read goes first, so that an array which is given twice keeps its contents.
    for (const Argument& argument : arguments) {
      if (argument.array_ != nullptr && argument.use_ != Argument::Use::out) argument.array_->send(true);
    }
    for (const Argument& argument : arguments) {
      if (argument.array_ != nullptr) argument.array_->send(false);
    }
    call->submit(device->queues, signature.name, false);
  }

  std::shared_ptr<detail::DeviceState> device;
  std::shared_ptr<core::BuiltProgram> program;
  /// That of a CUDA kernel has one more parameter than the source, for dynamic shared memory.
  core::Signature signature;
  size_t own_parameters = 0;
  std::unique_ptr<core::KernelCall> call;
};

Kernel::Kernel(std::unique_ptr<State> state) : state_(std::move(state)) {}
Kernel::Kernel(Kernel&& other) noexcept = default;
Kernel& Kernel::operator=(Kernel&& other) noexcept = default;
Kernel::~Kernel() = default;

Kernel Kernel::from_file(const Device& device, const std::filesystem::path& path, std::string_view name,
                         std::string_view options) {
  return detail::guarded(
      [&] { return Kernel(std::make_unique<State>(device, core::ProgramSpec::Piece{path}, name, options)); });
}

Kernel Kernel::from_text(const Device& device, std::string source, std::string_view name,
                         std::string_view options) {
  const core::SourceText text = core::SourceText::standalone("<text>", std::move(source));
  return detail::guarded([&] {
    return Kernel(
        std::make_unique<State>(device, core::ProgramSpec::Piece{"<text>", text, text.where}, name, options));
  });
}

void Kernel::call(const Launch& launch, std::span<const Argument> arguments) {
  detail::guarded([&] {
    try {
      const core::LaunchSize size = size_of_launch(
          launch, state_->signature,
          core::allows_partial_groups(state_->program->source(), &state_->device->device->info()));
      state_->call->set_size(size);
      state_->set_arguments(arguments);
      state_->call->check_limits();
      state_->call->check_overlaps();
      if (std::ranges::find(size.global, 0) == size.global.end()) state_->submit(arguments);
    } catch (core::Error& error) {
      error.add_note("the kernel is " + state_->signature.to_string());
      throw;
    }
  });
}

}  // namespace clpipe
