#include "tools/probe_report.hpp"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "report/csv.hpp"
#include "report/wording.hpp"

namespace clpipe::core {

void show_probe_row(const ProbeRow& row, size_t label_width, Terminal& terminal) {
  const ProbeFinding& finding = row.finding;
  std::string rest;
  if (finding.seconds)
    rest = fmt::format("  {:>8}  {:>9}", duration_text(*finding.seconds), byte_size(finding.bytes));
  if (!finding.reason.empty()) rest += "  " + printable_line(finding.reason);
  const size_t verdict_width = word_for(ProbeVerdict::input_insensitive).size();
  terminal.out(fmt::format("{:<{}}  ", printable_line(row.label()), label_width));
  terminal.out(fmt::format("{:<{}}", word_for(finding.verdict), verdict_width),
               finding.verdict == ProbeVerdict::ok ? Ink::good : Ink::bad);
  terminal.out(rest + "\n");
}

std::string probe_summary(const ProbeReport& report) {
  std::map<ProbeVerdict, size_t> counts;
  for (const ProbeRow& row : report.rows) ++counts[row.finding.verdict];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) parts.push_back(fmt::format("{} {}", count, word_for(verdict)));
  return join(parts, ", ");
}

std::string probe_json(const ProbeReport& report) {
  using Object = nlohmann::ordered_json;
  Object kernels = Object::array();
  for (const auto& [file, kernel, finding] : report.rows) {
    kernels.push_back({{"file", file},
                       {"kernel", kernel.name.empty() ? Object() : Object(kernel.name)},
                       {"verdict", word_for(finding.verdict)},
                       {"reason", finding.reason},
                       {"seconds", finding.seconds ? Object(*finding.seconds) : Object()},
                       {"bytes", finding.seconds ? Object(finding.bytes) : Object()},
                       {"sizing", kernel.name.empty() ? Object() : Object(word_for(finding.sizing))}});
  }
  const Object whole = {
      {"version", 1}, {"device", report.device}, {"size", report.size}, {"kernels", kernels}};
  return whole.dump(1, ' ', false, Object::error_handler_t::replace) + "\n";
}

std::string probe_csv(const ProbeReport& report) {
  std::string text = "file,kernel,verdict,seconds,bytes,reason\n";
  for (const auto& [file, kernel, finding] : report.rows) {
    text += fmt::format("{},{},{},{},{}\n", csv_cell(file), csv_cell(kernel.name), word_for(finding.verdict),
                        finding.seconds ? fmt::format("{:.6g},{}", *finding.seconds, finding.bytes) : ",",
                        csv_cell(finding.reason));
  }
  return text;
}

}  // namespace clpipe::core
