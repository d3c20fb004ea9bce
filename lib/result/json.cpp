#include "result/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "result/json_writer.hpp"

namespace clpipe::core {
namespace {

using Json = nlohmann::ordered_json;

constexpr int result_version = 1;

struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::optional<Number> number_in(const Json& json) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (json.is_boolean()) return Number::of_bool(json.get<bool>());
  if (json.is_number_float()) return Number::of_real(json.get<double>());
  if (json.is_number_unsigned() && json.get<int64_t>() < 0) return Number::of_ulong(json.get<uint64_t>());
  if (json.is_number()) return Number::of_long(json.get<int64_t>());
  if (json == "nan") return Number::of_real(std::numeric_limits<double>::quiet_NaN());
  if (json == "inf") return Number::of_real(infinity);
  if (json == "-inf") return Number::of_real(-infinity);
  return std::nullopt;
}

/// Reads the members of one object.
class JsonReader {
 public:
  explicit JsonReader(const Json& object) : object_(object) {}

  template <class T>
  void operator()(const char* name, T& value) {
    const auto found = object_.find(name);
    if (found == object_.end()) return;
    name_ = name;
    get(*found, value);
  }

 private:
  void require(bool holds) const {
    if (!holds) throw Malformed(fmt::format("'{}' has a value of the wrong kind", name_));
  }

  template <class T>
  void get(const Json& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      const auto words = words_of(value);
      const auto found = std::find(words.begin(), words.end(), as<std::string>(json));
      require(found != words.end());
      value = static_cast<T>(found - words.begin());
    } else if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(as<Number>(json).as_real());
    } else if constexpr (std::is_integral_v<T>) {
      require(std::is_same_v<T, bool> ? json.is_boolean() : json.is_number_unsigned());
      value = json.get<T>();
    } else if constexpr (is_optional<T>) {
      if (!json.is_null()) get(json, value.emplace(typename T::value_type{}));
    } else {
      require(json.is_object());
      JsonReader members(json);
      fields(members, value);
    }
  }
  template <class T>
  void get(const Json& json, std::vector<T>& values) {
    require(is_pair<T> ? json.is_object() : json.is_array());
    values.reserve(json.size());
    for (auto each = json.begin(); each != json.end(); ++each) {
      if constexpr (is_pair<T>) {
        values.emplace_back(each.key(), as<typename T::second_type>(*each));
      } else {
        values.push_back(as<T>(*each));
      }
    }
  }
  void get(const Json& json, std::string& text) {
    require(json.is_string());
    text = json.get<std::string>();
  }
  void get(const Json& json, Number& number) {
    const std::optional<Number> found = number_in(json);
    require(found.has_value());
    number = found.value_or(Number());
  }
  void get(const Json& json, CaseResult::Value& value) {
    value = json.is_string() && !number_in(json) ? CaseResult::Value(as<std::string>(json))
                                                 : CaseResult::Value(as<Number>(json));
  }

  template <class T>
  T as(const Json& json) {
    T value{};
    get(json, value);
    return value;
  }

  const Json& object_;
  const char* name_ = "";
};

// Reports index by the sizes and positions in these.
bool is_consistent(const Preview& preview) {
  const size_t cells = preview.failed.size();
  return preview.columns <= cells && preview.rows <= cells && preview.columns * preview.rows == cells &&
         preview.expected.size() == cells && preview.actual.size() == cells &&
         (!preview.origin || preview.origin->indices.size() == cells);
}

bool is_consistent(const Timeline& timeline) {
  const auto on_a_track = [&](const auto& command) { return command.track < timeline.tracks.size(); };
  const auto joins = [&](const auto& wait) {
    return std::max(wait.from, wait.to) < timeline.commands.size();
  };
  return std::ranges::all_of(timeline.commands, on_a_track) && std::ranges::all_of(timeline.waits, joins);
}

bool is_consistent(const SearchResult& search, const std::vector<CaseResult>& cases) {
  const auto has_aim = [&](const SearchResult::Leader& leader) {
    return leader.position < cases.size() && cases[leader.position].aim;
  };
  return search.first < cases.size() && search.tries <= cases.size() - search.first &&
         std::ranges::all_of(search.leaders, has_aim);
}

CaseResult case_in(const Json& json) {
  if (!json.contains("id") || !json.contains("status")) throw Malformed("a case has no 'id' or 'status'");
  CaseResult result;
  JsonReader members(json);
  fields(members, result);
  const auto whole = [](const CheckResult& check) { return !check.preview || is_consistent(*check.preview); };
  if (!std::ranges::all_of(result.checks, whole) || (result.timeline && !is_consistent(*result.timeline))) {
    throw Malformed(fmt::format("the preview or timeline of '{}' is damaged", result.id));
  }
  return result;
}

/// Each case is converted as soon as it is parsed, so the tree never holds more than one.
RunResult parse_run(std::istream& stream) {
  constexpr int deepest = 32;
  RunResult run;
  bool in_cases = false;
  const Json top = Json::parse(stream, [&](int depth, Json::parse_event_t event, Json& json) {
    if (depth > deepest) throw Malformed("it is nested too deeply");
    if (depth == 1 && event == Json::parse_event_t::key) in_cases = json == "cases";
    if (depth != 2 || !in_cases || event != Json::parse_event_t::object_end) return true;
    run.cases.push_back(case_in(json));
    return false;
  });
  if (!top.contains("version") || !top.contains("cases") || top["cases"] != Json::array()) {
    throw Malformed("it has no 'version' and list of 'cases'");
  }
  if (top["version"] != result_version) {
    throw Malformed(fmt::format("its version is {}, and this clpipe reads version {}", top["version"].dump(),
                                result_version));
  }
  JsonReader members(top);
  fields(members, run);
  for (const SearchResult& search : run.searches) {
    if (!is_consistent(search, run.cases)) throw Malformed("a search names cases that it does not have");
  }
  return run;
}

}  // namespace

void JsonWriter::put(Number number, Scalar precision) {
  const std::string digits = to_literal(number, precision);
  if (number.kind == Kind::real && !std::isfinite(number.as_real())) {
    put_text(digits);
    return;
  }
  text_ += digits;
}

void JsonWriter::put(const CaseResult::Value& value) {
  std::visit([this](const auto& held) { this->put(held); }, value);
}

void JsonWriter::put_text(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    text_.append(1, '"').append(text).append(1, '"');
  } else {
    text_ += Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
  }
}

void write_json(const RunResult& run, AtomicFile& file) {
  constexpr size_t chunk = 65536;
  std::string text = "{";
  JsonWriter writer(text);
  writer("version", result_version);
  fields(writer, const_cast<RunResult&>(run));
  text += ",\"cases\":[";
  const char* separator = "\n";
  for (const CaseResult& result : run.cases) {
    text += std::exchange(separator, ",\n");
    writer.put(result);
    if (text.size() < chunk) continue;
    file.append(text);
    text.clear();
  }
  file.append(text + "\n]}\n");
}

std::string journal_line(const JournalEntry& entry) {
  std::string text;
  JsonWriter(text).put(entry);
  return text + "\n";
}

std::optional<JournalEntry> read_journal_line(std::string_view line) try {
  const Json json = Json::parse(line);
  if (!json.contains("point")) return std::nullopt;
  JournalEntry entry;
  JsonReader members(json);
  fields(members, entry);
  entry.result = case_in(json.at("case"));
  return entry;
} catch (const std::exception&) {
  return std::nullopt;
}

RunResult read_json(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string reason;
  try {
    if (stream && !std::filesystem::is_directory(path)) return parse_run(stream);
    reason = stream ? "it is a folder" : std::generic_category().message(errno);
  } catch (const Json::parse_error& error) {
    reason = fmt::format("it is not JSON, or is cut short, at byte {}", error.byte);
  } catch (const std::exception& error) {
    reason = error.what();
  }
  fail_input({}, fmt::format("cannot read '{}' as a result: {}", path.string(), reason),
             {"a result is the file that `clpipe run --json FILE` writes"});
}

}  // namespace clpipe::core
