#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "data/number.hpp"
#include "pipeline/model.hpp"

namespace clpipe::core {

/// A value from a sweep or from `-p`, in place of a top-level declaration's own.
struct Setting {
  std::string name;
  /// An Expression for a param, a constant or `seed`; a PathSpec for a text param; a Template for a define;
  /// a Name for a type.
  std::variant<Expression, PathSpec, Template, Name> value;
  /// For ids and reports.
  std::variant<Number, std::string> shown;
  /// Set for an axis: where it is named.
  std::optional<Location> axis;
};

/// A pipeline with one value for each axis.
struct Case {
  std::shared_ptr<const Pipeline> pipeline;
  /// `advect[steps=8,Real=float]`.
  std::string id;
  std::vector<Setting> settings;
  /// Data that a program supplies in place of a buffer's `init`.
  std::map<std::string, std::function<std::unique_ptr<DataFile>(const FileRequest&)>, std::less<>> inputs;
};

}  // namespace clpipe::core
