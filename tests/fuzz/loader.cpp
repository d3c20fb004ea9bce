#include "fuzz/targets.hpp"
#include "pipeline/load.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {

void fuzz_loader(std::string_view input) {
  static const Scratch scratch;
  static const std::filesystem::path shared =
      scratch.write("shared.yaml", "params: {n: 4}\nmemory: {a: {type: int, shape: n}}\n");
  // Only files in the scratch folder may be included.
  if (input.find("include") != std::string_view::npos && input.find_first_of("/\\") != std::string_view::npos)
    return;

  Diagnostics diagnostics;
  const LoadedFile loaded = load_text(std::string(input), shared.parent_path() / "p.yaml", diagnostics);
  check_messages(diagnostics);
  bool is_refused = loaded.pipelines.empty();
  for (const auto& pipeline : loaded.pipelines) {
    is_refused = is_refused || pipeline->broken;
    expect(pipeline->broken || !pipeline->lost_declarations, "a sound pipeline has lost declarations");
    expect(pipeline->broken || !pipeline->steps.empty() || !pipeline->verify.empty(),
           "a sound pipeline is empty");
  }
  expect(is_refused == diagnostics.has_errors(), "a file is refused with no message, or runs despite one");
}

}  // namespace clpipe::core
