#include "execute/run_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "execute/instance.hpp"

namespace clpipe::core {
namespace {

struct FullRun {
  CaseResult result;
  bool staged_poison = false;
};

FullRun run_once(const Case& chosen, Runtime& runtime, const RunOptions& options, Observer& observer) {
  Instance instance(chosen, runtime, options, observer);
  instance.initialise();
  instance.run_steps();
  instance.verify();
  return {instance.result(), instance.staged_poison()};
}

bool is_staged(const WrittenFile& file) { return !file.staged.empty(); }

void drop_staged(CaseResult& result) {
  std::error_code ignored;
  for (const WrittenFile& file : result.written) {
    if (is_staged(file)) std::filesystem::remove(file.staged, ignored);
  }
  std::erase_if(result.written, is_staged);
}

/// Integer poison is a value that a kernel may well write, above all in bytes. A second run with other poison
/// tells: what was written stays the same.
void refuse_unwritten(CaseResult& result, const Case& chosen, Runtime& runtime, RunOptions options) {
  Observer silent;
  options.poison_salt += chosen.pipeline->memory.size();
  CaseResult again = run_once(chosen, runtime, options, silent).result;
  const auto changed = std::ranges::find_if(result.written, [&](const WrittenFile& file) {
    return is_staged(file) && std::ranges::none_of(again.written, [&](const WrittenFile& other) {
             return other.path == file.path && other.digest == file.digest;
           });
  });
  drop_staged(again);
  if (again.status == Status::error) {
    drop_staged(result);
    result = std::move(again);
  } else if (changed != result.written.end()) {
    result.status = Status::failed;
    result.message = fmt::format("--update will not write '{}': some elements look unwritten", changed->path);
    result.messages.push_back(Message::from({Severity::error, chosen.pipeline->where, result.message}));
    drop_staged(result);
  }
}

}  // namespace

CaseResult blank_result(const Case& chosen) {
  const Pipeline& pipeline = *chosen.pipeline;
  CaseResult result{.id = chosen.id, .file = pipeline.path.string(), .line = pipeline.where.line()};
  for (const Setting& setting : chosen.settings) result.params.emplace_back(setting.name, setting.shown);
  return result;
}

CaseResult run_case(const Case& chosen, Runtime& runtime, const RunOptions& options, Observer& observer) {
  auto [result, staged_poison] = run_once(chosen, runtime, options, observer);
  if (staged_poison && std::ranges::any_of(result.written, is_staged))
    refuse_unwritten(result, chosen, runtime, options);
  return std::move(result);
}

}  // namespace clpipe::core
