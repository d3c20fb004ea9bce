#pragma once

#include <filesystem>
#include <map>
#include <span>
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

/// One entry of a `--cases-from` file.
struct SavedCase {
  /// Each is empty if the entry does not say.
  std::string pipeline;
  std::string device;
  std::string id;
  /// Each has one value. Here `is_axis` means that the value is part of the id.
  std::vector<Override> values;

  /// Whether the id has `name=value`.
  bool shows(std::string_view name, std::string_view value) const;
};

void fields(auto& visit, SavedCase& saved) {
  visit("pipeline", saved.pipeline);
  visit("device", saved.device);
  visit("id", saved.id);
  visit("values", saved.values);
}

/// Whether the entry may be for this pipeline, and the pipeline has all of its names.
bool is_case_of(const SavedCase& saved, const Pipeline& pipeline);

/// The entries for this pipeline. If some name this device, or have a value that `-p` gives, only those
/// count.
std::vector<const SavedCase*> saved_cases_of(const Pipeline& pipeline, std::span<const SavedCase> saved,
                                             const std::vector<Override>& overrides, std::string_view device);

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

  /// The values of `saved` are applied too, where no override has their name.
  SweepRequest(const Pipeline& pipeline, const std::vector<Override>& overrides,
               const SavedCase* saved = nullptr);

  std::map<std::string, Settable, std::less<>> settables;
  std::vector<Map> maps;
  /// The values of `-p`: those that choose among a list of maps, and those that name no axis.
  std::vector<SweepSpec::Axis> selectors;
  std::vector<SweepSpec::Axis> fixed;
  /// No override names one of the pipeline's own axes.
  bool is_whole = true;
};

}  // namespace clpipe::core
