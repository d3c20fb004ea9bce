#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/targets.hpp"
#include "source/program_source.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {

void fuzz_includes(std::string_view input) {
  // Only files in the scratch folder may be included.
  for (const std::string_view way_out : {"..", "\"/", "</", "\\\n/", "\\\r", "\\\n."}) {
    if (input.find(way_out) != std::string_view::npos) return;
  }
  static const Scratch scratch;
  constexpr std::array names = {"main.cl", "a.h", "b.h", "inc/c.h"};
  std::vector<std::string_view> parts = split(input, '\f');
  parts.resize(names.size());
  for (size_t k = 0; k < names.size(); ++k) scratch.write(names[k], parts[k]);

  ProgramSpec spec;
  spec.pieces.push_back({scratch.path() / "main.cl"});
  spec.pieces.push_back({scratch.path() / "p.yaml", SourceText::standalone("p.yaml", std::string(parts[1]))});
  spec.substitutions = {{"N", "4"}, {"OFF", std::nullopt}};
  spec.include_dirs = {scratch.path() / "inc"};
  Diagnostics diagnostics;
  diagnostics.attempt([&] {
    const ProgramSource source(spec);
    expect(source.text() == ProgramSource(spec).text(), "the same files give different sources");
    source.mentions("x");
  });
  check_messages(diagnostics);
}

}  // namespace clpipe::core
