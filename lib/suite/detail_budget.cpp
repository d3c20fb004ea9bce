#include "suite/detail_budget.hpp"

#include <algorithm>

namespace clpipe::core {
namespace {

template <class Container>
void keep_first(Container& items, size_t count) {
  if (items.size() <= count) return;
  items.resize(count);
  items.shrink_to_fit();
}

}  // namespace

void DetailBudget::capture(std::string& output, std::string_view text) {
  constexpr size_t most_for_a_case = 4 << 20;
  constexpr std::string_view notice = "[further output is left out]\n";
  if (output.ends_with(notice)) return;
  const size_t room = std::min(output_left_, most_for_a_case - output.size());
  const std::string_view kept =
      text.size() <= room ? text : text.substr(0, text.substr(0, room).rfind('\n') + 1);
  output += kept;
  output_left_ -= kept.size();
  if (kept.size() < text.size()) output += notice;
}

void DetailBudget::trim(CaseResult& result) {
  for (CheckResult& check : result.checks) {
    if (check.status == Status::failed) trim(check);
  }
  for (Message& message : result.messages) {
    if (affords_text(message.rendered.size())) continue;
    keep_first(message.rendered, std::min(message.rendered.find('\n'), message.rendered.size()) + 1);
  }
  if (result.timeline) trim(*result.timeline);
  for (AppendedTable& table : result.tables) {
    if (table.values.size() > table_values_left_) keep_first(table.values, 0);
    table_values_left_ -= table.values.size();
  }
}

void DetailBudget::trim(CheckResult& check) {
  if (check.preview && previews_left_ == 0) check.preview.reset();
  if (check.preview) --previews_left_;
  size_t bytes = check.first.size() * sizeof(Mismatch);
  for (const std::string& line : check.explanation) bytes += sizeof(std::string) + line.size();
  if (affords_text(bytes)) return;
  keep_first(check.first, 1);
  keep_first(check.explanation, 1);
}

void DetailBudget::trim(Timeline& timeline) {
  const size_t kept = std::min(timeline.commands.size(), commands_left_);
  commands_left_ -= kept;
  timeline.left_out += timeline.commands.size() - kept;
  keep_first(timeline.commands, kept);
  std::erase_if(timeline.waits,
                [&](const Timeline::Wait& wait) { return std::max(wait.from, wait.to) >= kept; });
  timeline.waits.shrink_to_fit();
}

bool DetailBudget::affords_text(size_t bytes) {
  if (bytes > text_left_) return false;
  text_left_ -= bytes;
  return true;
}

}  // namespace clpipe::core
