#include "report/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/text.hpp"
#include "report/wording.hpp"

namespace clpipe::core {
namespace {

/// Or 0, with nothing to go by.
double seconds_left(const Progress& progress) {
  const auto real = [](uint64_t count) { return static_cast<double>(count); };
  const bool in_loop = progress.passes_done > 0 && progress.passes_done < progress.passes;
  const double looped = in_loop ? real(progress.passes_done) / real(progress.passes) : 0;
  const double loop_left = in_loop ? progress.loop_seconds * (1 - looped) / looped : 0;
  const double done = real(progress.done) + looped;
  if (done == 0 || (in_loop && progress.done + 1 == progress.cases)) return loop_left;
  return std::max(loop_left, progress.seconds / done * (real(progress.cases) - done));
}

}  // namespace

std::string progress_line(const Progress& progress) {
  std::vector<std::string> parts;
  if (!progress.best.empty()) parts.push_back("best " + progress.best);
  if (progress.wrong > 0) parts.push_back(fmt::format("{} wrong", progress.wrong));
  if (progress.passes > 1)
    parts.push_back(fmt::format("pass {}/{}", progress.passes_done + 1, progress.passes));
  if (const double left = seconds_left(progress); left > 0) {
    parts.push_back(fmt::format("about {} left", duration_text(std::ceil(left))));
  }
  return fmt::format("[{}/{}] {}{}{}", progress.done, progress.cases, join(parts, ", "),
                     parts.empty() || progress.id.empty() ? "" : ": ", progress.id);
}

}  // namespace clpipe::core
