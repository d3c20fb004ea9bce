#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/reader.hpp"

namespace clpipe::core {

constexpr YamlKeys format_keys{is_any_key, takes_text, takes_list};

/// A pipeline's own top level, or an included file's.
struct Layer {
  const YamlNode* map = nullptr;
  std::filesystem::path folder;
};

/// Reads each included file once for all the documents of a file.
class Includes {
 public:
  /// `own` is the size of the including file, to which the included ones add.
  explicit Includes(YamlSize own) : size_(own) {}

  /// The document and all that it includes; an earlier one wins over a later one.
  std::vector<Layer> layers(Reader& reader, const Layer& document);

 private:
  struct Walk;
  void add(Walk& walk, const Layer& layer);
  void follow(Walk& walk, const std::filesystem::path& path, const Location& where);

  /// Null for one that could not be read.
  std::map<std::filesystem::path, std::unique_ptr<const YamlFile>> files_;
  YamlSize size_;
};

/// Fills the pipeline's params, substitutions, memory and kernels.
void read_declarations(Reader& reader, const std::vector<Layer>& layers);
/// These come before every other declaration, since any expression may call one.
void read_functions(Reader& reader, const std::vector<YamlNode::Entry>& entries);
/// `wave` for `wave(x, t)`.
std::string_view name_before_parameters(std::string_view key);
/// Reads the constants, defines and types that a kernel declares for itself.
Substitutions read_substitutions(Reader& reader, const YamlNode& kernel);
void read_kernel(Reader& reader, const YamlNode& node, KernelDecl& kernel);
LaunchSpec read_launch(Reader& reader, const KeyedMap& map);
DataSpec read_data(Reader& reader, const YamlNode& node, std::string_view what);
/// These two leave out what has a mistake. The steps are those of `steps` or `streams`.
std::vector<CheckSpec> read_checks(Reader& reader, const YamlNode& node);
std::vector<StepSpec> read_body(Reader& reader, const KeyedMap& map);
void read_sweep(Reader& reader, const YamlNode& node);
/// It comes after the sweep.
void read_across(Reader& reader, const YamlNode& node);

}  // namespace clpipe::core
