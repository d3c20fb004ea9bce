#include "pipeline/limits.hpp"

#include "base/diagnostic.hpp"

namespace clpipe::core {

void check_weight(const Weight& weight, const Location& where) {
  if (weight.nodes > 2'000'000) {
    fail_input(where,
               "the file is past the limit of 2 million YAML nodes, with aliases and includes expanded",
               {"long data can go in a file of its own: {file: data.npy}"});
  }
  if (weight.bytes > 2 * largest_yaml_file) {
    fail_input(where, "the file is past the limit of 32 MiB of text, with aliases and includes expanded");
  }
}

void check_nesting(size_t depth, const Location& where) {
  if (depth > 100) fail_input(where, "the YAML is nested deeper than the limit of 100 levels");
}

}  // namespace clpipe::core
