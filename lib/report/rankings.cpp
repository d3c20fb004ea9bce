#include "report/rankings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>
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
        places.try_emplace({device_label(result), result.file, result.line}, rankings.size());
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

/// In thousands of millions a second.
std::string rate_text(double amount, double seconds) {
  const double rate = 1e-9 * amount / seconds;
  return fmt::format("{:.{}f}", rate, rate < 10 ? 2 : 0);
}

RankingLine kernel_line(const BenchResult::KernelTiming& kernel) {
  RankingLine line = line_for("  " + kernel.name, kernel.time);
  line.remarks = fmt::format("{} {}, {}", kernel.launches, kernel.launches == 1 ? "launch" : "launches",
                             byte_size(kernel.bytes));
  if (const double seconds = kernel.time.median; seconds > 0) {
    line.remarks += fmt::format(", {} GB/s", rate_text(static_cast<double>(kernel.bytes), seconds));
    if (kernel.flops) line.remarks += fmt::format(", {} GFLOP/s", rate_text(*kernel.flops, seconds));
  }
  line.ink = Ink::faint;
  return line;
}

void show_ranking_lines(const std::vector<RankingLine>& lines, Terminal& terminal) {
  size_t width = 0;
  for (const RankingLine& line : lines) width = std::max(width, character_count(line.name));
  for (const RankingLine& line : lines) {
    const std::string figures =
        fmt::format("{:>8}  {:>9}  {:>6}  {:>7}  ", line.median, line.spread, line.runs, line.relative);
    const std::string text = fmt::format("{:>4}  {:<{}}  {}{}", line.rank, line.name, width,
                                         line.median.empty() ? "" : figures, line.remarks);
    terminal.out(text.substr(0, text.find_last_not_of(' ') + 1) + "\n", line.ink);
  }
}

RankingLine timing_headings() {
  return {"rank", "case and kernels", "median", "spread", "runs", "of best", "", Ink::strong};
}

void show_ranking_table(const Ranking& ranking, Terminal& terminal) {
  constexpr size_t most_shown = 200;
  std::vector<RankingLine> lines = {timing_headings()};
  for (size_t k = 0; k < std::min(ranking.size(), most_shown); ++k) {
    lines.push_back(case_line(ranking[k], k + 1, ranking.front().bench->whole.median));
    for (const BenchResult::KernelTiming& kernel : ranking[k].bench->kernels)
      lines.push_back(kernel_line(kernel));
  }
  terminal.out(fmt::format("\n{} on {}\n", printable_line(ranking.front().result->file),
                           printable_line(device_label(*ranking.front().result))));
  show_ranking_lines(lines, terminal);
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

void show_leaders(const SearchResult& search, const RunResult& run, Terminal& terminal) {
  const std::optional<BenchResult>& best = run.cases[search.leaders[0].position].bench;
  std::vector<RankingLine> lines = {best ? timing_headings()
                                         : RankingLine{"rank", "case", "", "", "", "", "", Ink::strong}};
  for (size_t k = 0; k < search.leaders.size(); ++k) {
    const CaseResult& result = run.cases[search.leaders[k].position];
    const bool is_timed = best && result.bench;
    RankingLine& line =
        lines.emplace_back(is_timed ? case_line({&result, &*result.bench}, k + 1, best->whole.median)
                                    : RankingLine{std::to_string(k + 1), printable_line(result.id)});
    if (!search.is_time) line.remarks += (line.remarks.empty() ? "" : "; ") + aim_text(search, *result.aim);
    if (!is_timed) continue;
    for (const BenchResult::KernelTiming& kernel : result.bench->kernels)
      lines.push_back(kernel_line(kernel));
  }
  show_ranking_lines(lines, terminal);
}

void show_search_winner(const SearchResult& search, const RunResult& run, Terminal& terminal) {
  const std::string scope = search.per.empty() ? "" : " for " + printable_line(search.per);
  if (search.leaders.empty()) return terminal.out(fmt::format("no winner{}\n", scope), Ink::bad);
  const CaseResult& winner = run.cases[search.leaders[0].position];
  terminal.out(
      fmt::format("best{}: {}, {}{}\n", scope, printable_line(winner.id), aim_text(search, *winner.aim),
                  winner.unchecked ? ", UNCHECKED: it may be wrong" : ""),
      winner.unchecked ? Ink::caution : Ink::strong);
  if (!search.flags.empty()) terminal.out(fmt::format("  {}\n", printable_line(search.flags)));
  size_t tied = 0;
  for (const SearchResult::Leader& leader : std::span(search.leaders).subspan(1)) {
    if (!leader.is_tied) continue;
    ++tied;
    terminal.out(fmt::format("  {} {}\n", winner.bench ? "noise cannot tell it apart from" : "it ties with",
                             printable_line(leader.id)));
  }
  if (winner.bench && tied == 0 && search.leaders.size() > 1)
    terminal.out("  its lead is larger than the noise\n");
}

}  // namespace

void show_searches(const RunResult& run, Console& console) {
  for (const SearchResult& search : run.searches) {
    const CaseResult& first = run.cases[search.first];
    if (!console.is_quiet()) {
      console.terminal().out(fmt::format("\n{} on {}{}: {}{} tried\n", printable_line(first.file),
                                         printable_line(device_label(first)),
                                         search.per.empty() ? "" : ", " + printable_line(search.per),
                                         search.is_exhaustive ? "all " : "", counted(search.tries, "case")));
      if (!search.leaders.empty()) show_leaders(search, run, console.terminal());
    }
    show_search_winner(search, run, console.terminal());
  }
}

std::string aim_text(const SearchResult& search, double aim) {
  if (search.is_time) return precise_duration(aim);
  const bool is_whole = std::abs(aim) < 1e15 && aim == std::trunc(aim);
  return fmt::format("{} = {:.{}g}", printable_line(search.aim), aim, is_whole ? 15 : 6);
}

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
