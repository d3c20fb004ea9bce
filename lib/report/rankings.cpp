#include "report/rankings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <vector>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

struct TimedCase {
  const CaseResult* result;
  const BenchResult* bench;
};
using Ranking = std::vector<TimedCase>;

/// In the order of the run. Cases of different pipelines or devices are no rivals.
std::vector<Ranking> rankings_of(const RunResult& run) {
  std::vector<Ranking> rankings;
  std::map<std::tuple<std::string, std::string, size_t>, size_t> places;
  for (const CaseResult& result : run.cases) {
    if (!result.bench) continue;
    const auto [place, is_new] =
        places.try_emplace({result.device, result.file, result.line}, rankings.size());
    if (is_new) rankings.emplace_back();
    rankings[place->second].push_back({&result, &*result.bench});
  }
  for (Ranking& ranking : rankings) {
    std::ranges::stable_sort(ranking, {}, [](const TimedCase& timed) { return timed.bench->whole.median; });
  }
  return rankings;
}

struct RankingLine {
  std::string rank;
  std::string name;
  std::string median;
  std::string spread;
  std::string runs;
  std::string relative;
  std::string remarks;
  Ink ink = Ink::plain;
};

RankingLine line_for(const std::string& name, const Timing& timing) {
  return {.name = printable_line(name),
          .median = precise_duration(timing.median),
          .spread = "±" + precise_duration(timing.spread),
          .runs = std::to_string(timing.samples)};
}

RankingLine case_line(const TimedCase& timed, size_t rank, double best) {
  const auto& [result, bench] = timed;
  RankingLine line = line_for(result->id, bench->whole);
  line.rank = std::to_string(rank);
  line.relative = best > 0 ? fmt::format("{:.2f}x", bench->whole.median / best) : "";
  std::vector<std::string> remarks;
  if (result->unchecked) remarks.emplace_back("unchecked");
  if (bench->baseline) {
    remarks.push_back(fmt::format("{} from the baseline's {}", change_text(*bench->baseline, bench->whole),
                                  precise_duration(bench->baseline->median)));
  }
  line.remarks = join(remarks, "; ");
  line.ink = result->status != Status::passed ? Ink::bad : result->unchecked ? Ink::caution : Ink::plain;
  return line;
}

RankingLine kernel_line(const BenchResult::KernelTiming& kernel) {
  RankingLine line = line_for("  " + kernel.name, kernel.time);
  line.remarks = fmt::format("{} {}, {}", kernel.launches, kernel.launches == 1 ? "launch" : "launches",
                             byte_size(kernel.bytes));
  if (kernel.time.median > 0) {
    const double rate = 1e-9 * static_cast<double>(kernel.bytes) / kernel.time.median;
    line.remarks += fmt::format(", {:.{}f} GB/s", rate, rate < 10 ? 2 : 0);
  }
  line.ink = Ink::faint;
  return line;
}

void show_ranking_table(const Ranking& ranking, Terminal& terminal) {
  constexpr size_t most_shown = 200;
  std::vector<RankingLine> lines = {
      {"rank", "case and kernels", "median", "spread", "runs", "of best", "", Ink::strong}};
  for (size_t k = 0; k < std::min(ranking.size(), most_shown); ++k) {
    lines.push_back(case_line(ranking[k], k + 1, ranking.front().bench->whole.median));
    for (const BenchResult::KernelTiming& kernel : ranking[k].bench->kernels)
      lines.push_back(kernel_line(kernel));
  }
  size_t width = 0;
  for (const RankingLine& line : lines) width = std::max(width, character_count(line.name));
  terminal.out(fmt::format("\n{} on {}\n", printable_line(ranking.front().result->file),
                           printable_line(ranking.front().result->device)));
  for (const RankingLine& line : lines) {
    const std::string text =
        fmt::format("{:>4}  {:<{}}  {:>8}  {:>9}  {:>6}  {:>7}  {}", line.rank, line.name, width, line.median,
                    line.spread, line.runs, line.relative, line.remarks);
    terminal.out(text.substr(0, text.find_last_not_of(' ') + 1) + "\n", line.ink);
  }
  if (ranking.size() > most_shown) {
    terminal.out(
        fmt::format("and {}, which --csv lists\n", counted(ranking.size() - most_shown, "slower case")));
  }
}

void show_winner(const Ranking& ranking, Terminal& terminal) {
  const auto& [result, bench] = ranking.front();
  std::string text =
      fmt::format("fastest: {} in {}", printable_line(result->id), precise_duration(bench->whole.median));
  if (result->unchecked) text += ", unchecked";
  if (ranking.size() > 1) {
    const Timing& second = ranking[1].bench->whole;
    if (second.median - bench->whole.median <= second.spread + bench->whole.spread) {
      text += fmt::format("; {} is within the spread", printable_line(ranking[1].result->id));
    }
  }
  terminal.out(text + "\n", Ink::strong);
  if (!bench->flags.empty()) terminal.out(fmt::format("  {}\n", printable_line(bench->flags)));
}

}  // namespace

void show_rankings(const RunResult& run, Console& console) {
  for (const Ranking& ranking : rankings_of(run)) {
    if (!console.is_quiet()) show_ranking_table(ranking, console.terminal());
    if (console.is_quiet() || ranking.size() > 1 || !ranking.front().bench->flags.empty()) {
      show_winner(ranking, console.terminal());
    }
  }
}

std::string precise_duration(double seconds) {
  constexpr std::array units = {"s", "ms", "µs", "ns"};
  size_t unit = 0;
  for (; seconds < 0.9995 && unit + 1 < units.size(); ++unit) seconds *= 1000;
  return fmt::format("{:.{}f} {}", seconds, seconds < 9.995 ? 2 : seconds < 99.95 ? 1 : 0, units.at(unit));
}

std::string change_text(const Timing& baseline, const Timing& now) {
  return baseline.median > 0 ? fmt::format("{:+.1f}%", 100 * (now.median / baseline.median - 1)) : "up";
}

}  // namespace clpipe::core
