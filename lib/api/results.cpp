#include "api/results.hpp"

#include "api/errors.hpp"
#include "base/text.hpp"

namespace clpipe::detail {
namespace {

Status public_status(core::Status status) {
  switch (status) {
    case core::Status::passed: return Status::passed;
    case core::Status::skipped: return Status::skipped;
    case core::Status::xfailed: return Status::xfailed;
    default: return Status::failed;
  }
}

}  // namespace

Result publish(const core::CaseResult& found) {
  Result result{public_status(found.status), found.message, found.unchecked};
  for (const core::CheckResult& check : found.checks) {
    result.checks.push_back({check.name, check.line, public_status(check.status), check.mismatches,
                             core::join(check.explanation, "\n")});
  }
  for (const auto& [name, value] : found.records) result.records[name] = value.as_real();
  result.diagnostics = publish(found.messages);
  result.launches = found.counts.launches;
  return result;
}

}  // namespace clpipe::detail
