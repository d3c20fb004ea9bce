#include "bind/launch.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "bind/step_values.hpp"

namespace clpipe::core {

LaunchStep bind_sizes(const ArgumentRequest& request) {
  const KernelEntry& kernel = request.kernel;
  const LaunchSpec& own = request.given;
  const LaunchSpec& usual = kernel.decl->launch;
  const LaunchSpec& sized = own.global.empty() && own.groups.empty() ? usual : own;
  LaunchStep launch{kernel.decl->name.text, kernel.program, kernel.signature};
  launch.allows_overlap = kernel.decl->allows_overlap;
  launch.in_groups = !sized.groups.empty();
  launch.allows_partial_groups = kernel.allows_partial_groups;
  const std::vector<Expression>& global = launch.in_groups ? sized.groups : sized.global;
  if (global.empty()) {
    fail_input(request.step, fmt::format("kernel '{}' has no size", launch.kernel),
               {"give it, or this step, 'global' or 'groups'"});
  }

  bool all_right = true;
  const auto compile = [&](const std::vector<Expression>& sizes, std::string_view key,
                           std::vector<Formula>& into) {
    all_right &= kernel.scope->diagnostics().attempt([&] {
      if (!sizes.empty() && sizes.size() != global.size()) {
        fail_input(sizes.front().where.through(sizes.back().where),
                   fmt::format("'{}' has {}, but '{}' has {}", key, counted(sizes.size(), "dimension"),
                               launch.in_groups ? "groups" : "global", global.size()));
      }
      for (const Expression& size : sizes) into.emplace_back(size, request.scope);
    });
  };
  compile(global, "global", launch.global);
  compile(own.local.empty() ? usual.local : own.local, "local", launch.local);
  compile(own.offset.empty() ? usual.offset : own.offset, "offset", launch.offset);
  const auto compile_work = [&](const std::optional<Expression>& work, std::optional<Formula>& into) {
    if (!work) return;
    all_right &= kernel.scope->diagnostics().attempt([&] {
      if (into.emplace(*work, request.scope).uses().empty()) evaluate_work(into, *kernel.scope);
    });
  };
  compile_work(own.flops ? own.flops : usual.flops, launch.flops);
  compile_work(own.bytes ? own.bytes : usual.bytes, launch.bytes);
  if (!all_right) throw Unresolved();
  if (kernel.language == SourceLanguage::cuda && !launch.offset.empty()) {
    fail_input(launch.offset.front().where(), "a CUDA kernel has no 'offset'",
               {"give the kernel the first index as an argument"});
  }
  if (launch.in_groups && launch.local.empty() && kernel.signature != nullptr &&
      !kernel.signature->required_local) {
    fail_input(global.front().where, "'groups' needs 'local', to say how large each group is");
  }
  return launch;
}

}  // namespace clpipe::core
