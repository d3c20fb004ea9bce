#include "tune/best_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <variant>

#include "base/files.hpp"
#include "base/text.hpp"
#include "bind/substitution_text.hpp"
#include "expand/declarations.hpp"
#include "pipeline/load.hpp"
#include "report/rankings.hpp"
#include "result/json_writer.hpp"
#include "tools/bench_case.hpp"
#include "yaml/document.hpp"

namespace clpipe::core {
namespace {

enum class BestFormat : uint8_t { yaml, json, header };

BestFormat best_format_of(const std::string& path) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().native());
  if (ending == ".yaml" || ending == ".yml") return BestFormat::yaml;
  if (ending == ".json") return BestFormat::json;
  if (ending == ".h" || ending == ".hpp") return BestFormat::header;
  fail_input({},
             fmt::format("--best takes a name that ends in .yaml, .yml, .json, .h or .hpp, not '{}'", path));
}

/// A value in JSON, which YAML reads too.
template <class T>
std::string json_of(const T& value) {
  std::string text;
  JsonWriter(text).put(value);
  return text;
}

/// A number stays bare only if it is spelled as JSON spells it, since `1.0f` and `uint(1)` decide a
/// constant's type.
std::string setting_as_json(const Setting& setting) {
  const std::string& spelling = spelling_of(setting);
  const auto* number = std::get_if<Number>(&setting.shown);
  return number != nullptr && json_of(*number) == spelling ? spelling : json_of(spelling);
}

/// Pairs of a key and its value in JSON.
std::vector<std::pair<std::string, std::string>> members_of(const Winner& winner) {
  std::vector<std::string> params;
  for (const Setting& setting : winner.chosen.settings)
    params.push_back(json_of(setting.name) + ": " + setting_as_json(setting));
  return {{"pipeline", json_of(winner.chosen.pipeline->name)},
          {"device", json_of(winner.result->device)},
          {"id", json_of(winner.chosen.id)},
          {"aim", json_of(*winner.result->aim)},
          {"unchecked", json_of(winner.result->unchecked)},
          {"params", "{" + join(params, ", ") + "}"}};
}

std::string winners_as_yaml(const std::vector<Winner>& winners) {
  std::string text = "# The winners of `clpipe tune`. --cases-from runs them.\ncases:\n";
  for (const Winner& winner : winners) {
    const char* margin = "  - ";
    for (const auto& [key, value] : members_of(winner))
      text += fmt::format("{}{}: {}\n", std::exchange(margin, "    "), key, value);
  }
  return text;
}

std::string winners_as_json(const std::vector<Winner>& winners) {
  std::vector<std::string> cases;
  for (const Winner& winner : winners) {
    std::vector<std::string> members;
    for (const auto& [key, value] : members_of(winner))
      members.push_back(fmt::format("\"{}\": {}", key, value));
    cases.push_back("  {" + join(members, ", ") + "}");
  }
  return "{\"cases\": [\n" + join(cases, ",\n") + "\n]}\n";
}

std::string c_string_of(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\' || c == '?') quoted += '\\';
    quoted += byte < ' ' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  return quoted + '"';
}

std::string setting_as_c(const Setting& setting) {
  const auto* number = std::get_if<Number>(&setting.shown);
  if (number == nullptr) {
    const std::string& text = std::get<std::string>(setting.shown);
    return std::holds_alternative<PathSpec>(setting.value) ? c_string_of(text) : text;
  }
  const Expression& spelled = std::get<Expression>(setting.value);
  const bool is_float =
      spelled.is_call("float") || (spelled.form == Expression::Form::literal && spelled.text == "f");
  std::string text = number->kind == Kind::boolean
                         ? std::to_string(number->bits)
                         : to_literal(*number, is_float ? Scalar::f32 : Scalar::f64);
  if (number->kind == Kind::real && !std::isfinite(number->as_real())) {
    text = replace_all(replace_all(text, "inf", "INFINITY"), "nan", "NAN");
  } else if (is_float || number->kind == Kind::unsigned_integer) {
    text += is_float ? "f" : "u";
  }
  return text.starts_with('-') ? "(" + text + ")" : text;
}

/// The winner's types, constants and defines, as its kernels got them.
std::map<std::string, ProgramSpec::Substitution> macros_of(const Winner& winner) {
  std::map<std::string, ProgramSpec::Substitution> macros;
  Diagnostics reported;
  reported.attempt([&] {
    Declarations declarations(winner.chosen, winner.device, reported, nullptr);
    for (const Substituted& each : declarations.substitutions()) {
      if (auto macro = substitution_of(each)) macros[each.name->text] = std::move(*macro);
    }
  });
  return macros;
}

std::string directive_for(const ProgramSpec::Substitution& macro) {
  if (!macro.text) return fmt::format("#undef {}\n", macro.name);
  return fmt::format("#define {}{} {}\n", macro.name, macro.parameters,
                     replace_all(std::string(trim(*macro.text)), "\n", " \\\n"));
}

/// What goes before a winner's macros: whichever of its pipeline, its device and its `--per` values are
/// needed to tell it from the others.
std::string macro_prefix(const Winner& winner, const std::vector<Winner>& all) {
  std::string words;
  const auto add_if_it_varies = [&](const auto& part_of) {
    if (std::ranges::any_of(all, [&](const Winner& other) { return part_of(other) != part_of(winner); }))
      words += part_of(winner) + "_";
  };
  add_if_it_varies([](const Winner& each) { return each.chosen.pipeline->name; });
  add_if_it_varies([](const Winner& each) { return each.result->device; });
  words += replace_all(winner.search->per, "=-", "=m") + "_";
  std::string prefix;
  for (const char c : words) {
    const bool is_kept = std::isalnum(static_cast<unsigned char>(c)) != 0;
    if (is_kept || (!prefix.empty() && prefix.back() != '_')) prefix += is_kept ? c : '_';
  }
  return !prefix.empty() && std::isdigit(static_cast<unsigned char>(prefix[0])) != 0 ? "best_" + prefix
                                                                                     : prefix;
}

std::string winners_as_header(const std::vector<Winner>& winners) {
  std::string text = "/* The winners of `clpipe tune`. */\n";
  std::set<std::string> prefixes;
  for (const Winner& winner : winners) {
    std::string prefix = macro_prefix(winner, winners);
    while (!prefixes.insert(prefix).second) prefix += fmt::format("no{}_", prefixes.size() + 1);
    const std::string comment = printable_line(fmt::format(
        "{} on {}: {}{}", winner.result->id, winner.result->device,
        aim_text(*winner.search, *winner.result->aim), winner.result->unchecked ? ", UNCHECKED" : ""));
    text += fmt::format("\n/* {} */\n", replace_all(replace_all(comment, "*/", "* /"), "/*", "/ *"));
    std::map<std::string, ProgramSpec::Substitution> macros = macros_of(winner);
    for (const Setting& setting : winner.chosen.settings) {
      if (!setting.axis) continue;
      ProgramSpec::Substitution macro = macros.contains(setting.name)
                                            ? macros[setting.name]
                                            : ProgramSpec::Substitution{.text = setting_as_c(setting)};
      macro.name = prefix + setting.name;
      text += directive_for(macro);
    }
  }
  return text;
}

}  // namespace

void check_best_path(const std::string& path) {
  std::error_code missing;
  if (best_format_of(path) != BestFormat::yaml || !std::filesystem::is_regular_file(path, missing)) return;
  Diagnostics dropped;
  if (load_text(read_file(path, largest_yaml_file), path, dropped).is_runnable)
    fail_input(
        {}, fmt::format("--best would replace the pipeline '{}'; give the winners' file another name", path));
}

std::string best_file_text(const std::string& path, const std::vector<Winner>& winners) {
  const BestFormat format = best_format_of(path);
  if (format == BestFormat::header) return winners_as_header(winners);
  return format == BestFormat::yaml ? winners_as_yaml(winners) : winners_as_json(winners);
}

}  // namespace clpipe::core
