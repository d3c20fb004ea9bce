#include "report/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <variant>
#include <vector>

#include "base/function_ref.hpp"
#include "base/text.hpp"
#include "report/terminal.hpp"
#include "result/fields.hpp"
#include "result/verdict.hpp"

namespace clpipe::core {
namespace {

bool is_plain_number(std::string_view text) {
  double value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  return failure == std::errc() && end == text.data() + text.size();
}

std::string value_cell(const CaseResult::Value& value) {
  return std::visit(Overloaded{[](Number number) { return to_string(number); },
                               [](const std::string& text) { return csv_cell(text); }},
                    value);
}

/// The headings, in order of first use. A name that is taken gets its kind as a prefix.
class CsvColumns {
 public:
  using Places = std::map<std::string, size_t>;

  size_t add(const std::string& heading) {
    taken_.insert(heading);
    headings_.push_back(csv_cell(heading));
    return headings_.size() - 1;
  }

  template <class Member>
  Places add_named(const RunResult& run, Member member, std::string_view kind) {
    Places places;
    for (const CaseResult& result : run.cases) {
      for (const auto& [name, value] : result.*member) {
        if (places.contains(name)) continue;
        places[name] = add(taken_.contains(name) ? fmt::format("{}.{}", kind, name) : name);
      }
    }
    return places;
  }

  const std::vector<std::string>& headings() const { return headings_; }

 private:
  std::vector<std::string> headings_;
  std::set<std::string> taken_;
};

std::vector<std::string> fixed_cells(const CaseResult& result) {
  std::vector<std::string> cells = {csv_cell(result.id),
                                    csv_cell(result.file),
                                    csv_cell(result.device),
                                    std::string(word_for(result.status)),
                                    result.unchecked ? "true" : "false",
                                    csv_cell(result.message),
                                    fmt::format("{:.6g}", total_seconds(result.seconds))};
  if (result.bench) {
    cells.push_back(fmt::format("{:.6g}", result.bench->whole.median));
    cells.push_back(fmt::format("{:.6g}", result.bench->whole.spread));
  }
  return cells;
}

}  // namespace

std::string csv_cell(std::string_view text) {
  std::string cell = printable(text);
  const bool is_formula = trim(cell).substr(0, 1).find_first_of("=+-@") == 0 && !is_plain_number(cell);
  if (is_formula || cell.starts_with('\t')) cell.insert(cell.begin(), '\'');
  if (cell.find_first_of(",;\"\t\n") == std::string::npos) return cell;
  return fmt::format("\"{}\"", replace_all(std::move(cell), "\"", "\"\""));
}

void write_csv(const RunResult& run, AtomicFile& file) {
  constexpr size_t chunk = 65536;
  CsvColumns columns;
  for (const char* name : {"id", "file", "device", "status", "unchecked", "message", "seconds"}) {
    columns.add(name);
  }
  if (std::ranges::any_of(run.cases, [](const CaseResult& result) { return result.bench.has_value(); })) {
    columns.add("median_seconds");
    columns.add("spread_seconds");
  }
  std::optional<size_t> aim;
  if (std::ranges::any_of(run.cases, [](const CaseResult& result) { return result.aim.has_value(); }))
    aim = columns.add("aim");
  const bool has_cuda = std::ranges::count(run.cases, Backend::cuda, &CaseResult::backend) > 0;
  const size_t backend = has_cuda ? columns.add("backend") : 0;
  const CsvColumns::Places params = columns.add_named(run, &CaseResult::params, "param");
  const CsvColumns::Places records = columns.add_named(run, &CaseResult::records, "record");

  std::string text = join(columns.headings(), ",") + "\n";
  for (const CaseResult& result : run.cases) {
    std::vector<std::string> cells = fixed_cells(result);
    cells.resize(columns.headings().size());
    if (result.aim) cells[*aim] = to_string(Number::of_real(*result.aim));
    if (has_cuda) cells[backend] = word_for(result.backend);
    for (const auto& [name, value] : result.params) cells[params.at(name)] = value_cell(value);
    for (const auto& [name, value] : result.records) cells[records.at(name)] = to_string(value);
    text += join(cells, ",") + "\n";
    if (text.size() < chunk) continue;
    file.append(text);
    text.clear();
  }
  file.append(text);
}

}  // namespace clpipe::core
