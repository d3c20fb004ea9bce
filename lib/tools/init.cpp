#include "tools/init.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

#include "backends/backends.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "tools/guess_defines.hpp"
#include "tools/init_draft.hpp"
#include "tools/source_outline.hpp"

namespace clpipe::core {
namespace {

/// Adds what it guesses to `draft`. If guesses do not mend the source, its first error stands.
std::shared_ptr<BuiltProgram> build_with_guesses(ProgramCache& programs, DraftOptions& draft) {
  constexpr size_t most_guesses = 32;
  std::optional<Diagnostic> first_error;
  std::shared_ptr<BuiltProgram> program;
  while (true) {
    Diagnostics found;
    const ProgramSpec spec = draft.source.spec();
    if (found.attempt([&] { program = programs.get(spec, found).program; })) return program;
    const Diagnostic error = found.sorted().front();
    if (!first_error) first_error = error;
    const auto guess = guess_define(error, spec);
    if (guess && draft.guessed.size() < most_guesses && draft.guessed.insert(guess->first).second) {
      draft.source.defines.push_back(*guess);
      continue;
    }
    if (!draft.guessed.empty()) {
      first_error->notes = {fmt::format("with guesses for {}, it stops at {}: {}",
                                        join({draft.guessed.begin(), draft.guessed.end()}, ", "),
                                        error.where.brief(), error.message),
                            "give the types and constants that it needs with -D NAME=TEXT"};
    }
    throw Error(Fault::input, *first_error);
  }
}

/// A pipeline's paths count from its own folder. Where standard output goes to a file in another folder than
/// the working one, absolute paths hold wherever the text ends up.
void rebase_paths(BareSource& source, const std::filesystem::path& output) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  const fs::path redirected = fs::read_symlink("/proc/self/fd/1", unknown);
  const bool goes_elsewhere =
      fs::is_regular_file(redirected, unknown) && !fs::equivalent(redirected.parent_path(), ".", unknown);
  const auto rebase = [&](std::string& path) {
    if (!output.empty()) {
      if (fs::path(path).is_relative()) path = fs::proximate(path, fs::absolute(output).parent_path());
    } else if (goes_elsewhere) {
      path = fs::absolute(path);
    }
  };
  std::ranges::for_each(source.files, rebase);
  std::ranges::for_each(source.include_dirs, rebase);
}

}  // namespace

void run_init(const InitOptions& options, Console& console) {
  if (std::error_code ignored; std::filesystem::exists(options.output, ignored)) {
    fail_input({}, fmt::format("'{}' exists; remove it, or give -o another name", options.output));
  }
  const Placement placement = place_on_chosen_device(options.device, options.backend);
  const auto device = open_device(placement.device_for(placement.backend_of(options.source.spec())));
  ProgramCache programs(*device, true);
  DraftOptions draft{.source = options.source, .golden = options.golden};
  const std::shared_ptr<BuiltProgram> program = build_with_guesses(programs, draft);
  if (program->signatures().empty()) {
    const std::string hidden = SourceOutline(program->source()).why_kernels_are_hidden();
    if (!hidden.empty()) fail_input({}, fmt::format("in '{}', {}", options.source.files.back(), hidden));
    fail_input({}, fmt::format("'{}' has no kernel; name a file of helpers before the file that uses them",
                               options.source.files.back()));
  }
  for (const auto& [name, text] : draft.source.defines) {
    if (!draft.guessed.contains(name)) continue;
    const std::string message =
        fmt::format("the source does not define {0}, so it is taken to be {1}; -D {0}=... sets it", name,
                    text.empty() ? "empty" : text);
    console.terminal().diagnostic(Diagnostic{.severity = Severity::warning, .message = message}.render());
  }
  rebase_paths(draft.source, options.output);
  const std::string text = draft_pipeline(*program, draft);
  if (options.output.empty()) {
    console.terminal().verbatim(text);
  } else {
    write_file(options.output, text);
  }
}

}  // namespace clpipe::core
