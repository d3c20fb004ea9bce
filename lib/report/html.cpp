#include "report/html.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "report/html_page.hpp"
#include "result/fields.hpp"
#include "result/verdict.hpp"

namespace clpipe::core {
namespace {

// The page gets its own view of a result. Values are text, since JavaScript would round 64-bit integers,
// and pictures and printed output share budgets, since ten thousand cases may all fail.

using PageJson = nlohmann::json;

constexpr size_t max_pictured_cells = 1'000'000;
constexpr size_t max_output_of_case = size_t{64} << 10;
constexpr size_t max_output_of_page = size_t{8} << 20;

std::string page_text(Number number) { return to_string(number); }
std::string page_text(const CaseResult::Value& value) {
  const auto* number = std::get_if<Number>(&value);
  return number != nullptr ? page_text(*number) : printable(std::get<std::string>(value));
}

template <class Value>
PageJson page_pairs(const std::vector<std::pair<std::string, Value>>& pairs) {
  PageJson list = PageJson::array();
  for (const auto& [name, value] : pairs)
    list.push_back(PageJson::array({printable(name), page_text(value)}));
  return list;
}

std::string page_place(const std::string& file, size_t line) {
  return printable(line > 0 ? fmt::format("{}:{}", file, line) : file);
}

std::string page_messages(const std::vector<Message>& messages) {
  std::string text;
  for (const Message& message : messages)
    text += message.rendered.empty() ? message.text + "\n" : message.rendered;
  return printable(text);
}

PageJson page_timing(const Timing& timing) {
  return {{"median", timing.median},
          {"spread", timing.spread},
          {"least", timing.least},
          {"samples", timing.samples}};
}

PageJson page_bench(const BenchResult& bench) {
  PageJson view = page_timing(bench.whole);
  view["kernels"] = PageJson::array();
  for (const auto& kernel : bench.kernels) {
    PageJson& row = view["kernels"].emplace_back(page_timing(kernel.time));
    row.update({{"name", printable(kernel.name)}, {"launches", kernel.launches}, {"bytes", kernel.bytes}});
    if (kernel.flops) row["flops"] = *kernel.flops;
  }
  return view;
}

PageJson page_searches(const RunResult& run) {
  PageJson list = PageJson::array();
  for (const SearchResult& search : run.searches) {
    PageJson leaders = PageJson::array();
    for (const SearchResult::Leader& leader : search.leaders)
      leaders.push_back(PageJson{{"position", leader.position}, {"tied", leader.is_tied}});
    list.push_back(PageJson{{"aim", printable(search.aim)},
                            {"maximizes", search.maximizes},
                            {"isTime", search.is_time},
                            {"per", printable(search.per)},
                            {"first", search.first},
                            {"tries", search.tries},
                            {"flags", printable(search.flags)},
                            {"leaders", std::move(leaders)}});
  }
  return list;
}

PageJson page_table(const AppendedTable& table) {
  PageJson columns = PageJson::array();
  for (const std::string& name : table.columns) columns.push_back(printable(name));
  return {{"path", printable(table.path)},
          {"columns", columns},
          {"rows", table.rows},
          {"values", fmt::format("{}", fmt::join(table.values, " "))}};
}

std::string page_facts(const CaseResult& shown) {
  const Counts& counts = shown.counts;
  return fmt::format("{}, {}, {}, {} to the device, {} to the host", counted(counts.builds, "build"),
                     fmt::format("{} launch{}", counts.launches, counts.launches == 1 ? "" : "es"),
                     counted(counts.cross_stream_waits, "cross-stream wait"),
                     byte_size(counts.bytes_to_device), byte_size(counts.bytes_to_host));
}

class PageView {
 public:
  PageJson of(const CaseResult& shown) {
    PageJson view = {{"id", printable(shown.id)},
                     {"place", page_place(shown.file, shown.line)},
                     {"device", printable(device_label(shown))},
                     {"status", word_for(shown.status)},
                     {"unchecked", shown.unchecked},
                     {"message", printable(shown.message)},
                     {"params", page_pairs(shown.params)},
                     {"records", page_pairs(shown.records)},
                     {"output", output(shown.output)},
                     {"facts", page_facts(shown)},
                     {"seconds", shown.seconds.steps},
                     {"rerun", printable(shown.rerun)},
                     {"messages", page_messages(shown.messages)},
                     {"checks", PageJson::array()}};
    for (const CheckResult& checked : shown.checks) view["checks"].push_back(check(checked));
    for (const AppendedTable& table : shown.tables) view["tables"].push_back(page_table(table));
    if (shown.bench) view["bench"] = page_bench(*shown.bench);
    if (shown.aim) view["aim"] = page_text(Number::of_real(*shown.aim));
    return view;
  }

 private:
  PageJson check(const CheckResult& checked) {
    PageJson view = {{"name", printable(checked.name)},
                     {"place", page_place(checked.file, checked.line)},
                     {"status", word_for(checked.status)}};
    if (checked.status != Status::failed) return view;
    view["pass"] = printable(checked.pass);
    view["explanation"] = printable(join(checked.explanation, "\n"));
    if (checked.preview) view["preview"] = picture(*checked.preview);
    return view;
  }

  /// Null once the budget is spent.
  PageJson picture(const Preview& preview) {
    if (cells_ >= max_pictured_cells) return nullptr;
    cells_ += preview.expected.size();
    std::string failed;
    for (const uint8_t cell : preview.failed) failed += cell != 0 ? '1' : '0';
    PageJson view = {{"columns", preview.columns},
                     {"rows", preview.rows},
                     {"width", preview.width},
                     {"height", preview.height},
                     {"expected", fmt::format("{}", fmt::join(preview.expected, " "))},
                     {"actual", fmt::format("{}", fmt::join(preview.actual, " "))},
                     {"failed", failed}};
    if (const auto& origin = preview.origin) {
      view.update({{"buffer", printable(origin->buffer)},
                   {"shape", origin->shape},
                   {"planes", origin->planes},
                   {"first", origin->first},
                   {"last", origin->last},
                   {"indices", origin->indices},
                   {"paths", origin->paths}});
    }
    return view;
  }

  std::string output(std::string_view text) {
    const size_t room = std::min(max_output_of_case, max_output_of_page - output_bytes_);
    const std::string_view kept = text.size() > room ? text.substr(0, text.rfind('\n', room) + 1) : text;
    output_bytes_ = std::min(output_bytes_ + kept.size(), max_output_of_page);
    if (kept.size() == text.size()) return printable(kept);
    return fmt::format("{}[{} more left out of this page]", printable(kept),
                       byte_size(text.size() - kept.size()));
  }

  size_t cells_ = 0;
  size_t output_bytes_ = 0;
};

/// JSON with no `<`, so that no text in it can end the script element that holds it.
std::string script_safe(const PageJson& value) {
  std::string safe;
  for (const char c : value.dump()) {
    if (c == '<') {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  return safe;
}

}  // namespace

void write_html(const RunResult& result, AtomicFile& file) {
  file.append(html_before_data);
  file.append(fmt::format(R"({{"version":"{}","summary":{},"errors":{},"searches":{},"cases":[)",
                          CLPIPE_VERSION, script_safe(summary_line(result)),
                          script_safe(page_messages(result.errors)), script_safe(page_searches(result))));
  PageView view;
  for (const CaseResult& shown : result.cases) {
    file.append((&shown == result.cases.data() ? "\n" : ",\n") + script_safe(view.of(shown)));
  }
  file.append("]}");
  file.append(html_after_data);
}

}  // namespace clpipe::core
