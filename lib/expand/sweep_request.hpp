#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/model.hpp"
#include "pipeline/settable.hpp"

namespace clpipe::core {

/// `-p NAME=VALUE` or `--sweep NAME=VALUES`.
struct Override {
  std::string name;
  std::string text;
  bool is_axis = false;
};

void fields(auto& visit, Override& each) {
  visit("name", each.name);
  visit("text", each.text);
  visit("is_axis", each.is_axis);
}

/// Adds an override, in place of an earlier one of that name. Giving a name both kinds is an input error.
void add_override(std::vector<Override>& overrides, Override added);

/// Whether `-p NAME=...` has anything to set in this pipeline.
bool is_settable(const Pipeline& pipeline, std::string_view name);
std::vector<std::string> settable_names(const Pipeline& pipeline);

/// A pipeline's sweep with the overrides applied, before anything is evaluated.
struct SweepRequest {
  struct Axis {
    SweepSpec::Axis spec;
    /// What its paths are relative to. It is empty, the working directory, for an override.
    std::filesystem::path folder;
  };
  struct Map {
    std::vector<Axis> axes;
    const Expression* where = nullptr;
  };

  SweepRequest(const Pipeline& pipeline, const std::vector<Override>& overrides);

  std::map<std::string, Settable, std::less<>> settables;
  std::vector<Map> maps;
  /// The values of `-p`: those that choose among a list of maps, and those that name no axis.
  std::vector<SweepSpec::Axis> selectors;
  std::vector<SweepSpec::Axis> fixed;
  /// No override names one of the pipeline's own axes.
  bool is_whole = true;
};

}  // namespace clpipe::core
