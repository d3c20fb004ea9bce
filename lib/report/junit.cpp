#include "report/junit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "report/terminal.hpp"
#include "report/wording.hpp"
#include "result/fields.hpp"
#include "result/verdict.hpp"

namespace clpipe::core {
namespace {

using Cases = std::span<const CaseResult>;

/// XML cannot hold control characters or the two non-characters, even escaped.
std::string xml_text(std::string_view text) {
  return replace_all(replace_all(printable(text), "\xef\xbf\xbe", "\\ufffe"), "\xef\xbf\xbf", "\\uffff");
}

void set_attribute(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = xml_text(value).c_str();
}

void set_time(pugi::xml_node node, double seconds) {
  set_attribute(node, "time", fmt::format("{:.3f}", seconds));
}

struct XmlTally {
  size_t tests = 0;
  size_t failures = 0;
  size_t errors = 0;
  size_t skipped = 0;
  double seconds = 0;

  void add(Cases cases) {
    for (const CaseResult& result : cases) {
      ++tests;
      failures += result.status == Status::failed ? 1 : 0;
      errors += result.status == Status::error ? 1 : 0;
      skipped += result.status != Status::passed && !went_wrong(result.status) ? 1 : 0;
      seconds += total_seconds(result.seconds);
    }
  }
};

std::string failure_details(const CaseResult& result) {
  std::string text;
  for (const CheckResult& check : result.checks) {
    if (check.status == Status::failed) text += failed_check_text(check);
  }
  for (const Message& message : result.messages) text += message.rendered;
  if (!result.rerun.empty()) text += fmt::format("rerun: {}\n", result.rerun);
  return text;
}

void describe_outcome(pugi::xml_node node, const CaseResult& result) {
  const bool wrong = went_wrong(result.status);
  const std::string details = failure_details(result);
  if (result.status != Status::passed) {
    const char* fault = result.status == Status::failed ? "failure" : "error";
    const pugi::xml_node outcome = node.append_child(wrong ? fault : "skipped");
    set_attribute(outcome, "message", result.message);
    set_attribute(outcome, "type", word_for(result.status));
    if (wrong) outcome.text() = xml_text(details).c_str();
  }
  if (!result.output.empty()) node.append_child("system-out").text() = xml_text(result.output).c_str();
  if (!wrong && !details.empty()) node.append_child("system-err").text() = xml_text(details).c_str();
}

/// Writes an element at a time, so that a large run never has a whole tree.
class JunitStream : public pugi::xml_writer {
 public:
  JunitStream(AtomicFile& file, bool name_devices) : file_(file), name_devices_(name_devices) {}

  void write(const void* data, size_t size) override { text_.append(static_cast<const char*>(data), size); }

  void open(const char* tag, std::string_view name, const XmlTally& tally) {
    document_.reset();
    pugi::xml_node node = document_.append_child(tag);
    set_attribute(node, "name", name);
    node.append_attribute("tests") = tally.tests;
    node.append_attribute("failures") = tally.failures;
    node.append_attribute("errors") = tally.errors;
    node.append_attribute("skipped") = tally.skipped;
    set_time(node, tally.seconds);
    node.print(*this, "", pugi::format_raw | pugi::format_no_empty_element_tags);
    text_.resize(text_.rfind("</"));
    text_ += '\n';
  }

  void add_suite(Cases cases) {
    const CaseResult& first = cases.front();
    std::string name = first.file.empty() ? "clpipe" : first.file;
    if (name_devices_ && !first.device.empty()) name += " on " + device_label(first);
    XmlTally tally;
    tally.add(cases);
    open("testsuite", name, tally);
    for (const CaseResult& result : cases) add_case(result, name);
    text_ += "</testsuite>\n";
  }

  void finish() { file_.append(text_ + "</testsuites>\n"); }

 private:
  void add_case(const CaseResult& result, std::string_view suite) {
    constexpr size_t chunk = 65536;
    document_.reset();
    pugi::xml_node node = document_.append_child("testcase");
    set_attribute(node, "name", result.id);
    set_attribute(node, "classname", suite);
    if (!result.file.empty()) set_attribute(node, "file", result.file);
    if (result.line > 0) node.append_attribute("line") = result.line;
    set_time(node, total_seconds(result.seconds));
    describe_outcome(node, result);
    node.print(*this, "  ", pugi::format_indent, pugi::encoding_utf8, 1);
    if (text_.size() < chunk) return;
    file_.append(text_);
    text_.clear();
  }

  AtomicFile& file_;
  bool name_devices_;
  pugi::xml_document document_;
  std::string text_ = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
};

bool spans_devices(Cases cases) {
  const auto first = std::ranges::find_if(cases, [](const CaseResult& each) { return !each.device.empty(); });
  return std::any_of(first, cases.end(), [&](const CaseResult& each) {
    return !each.device.empty() && (each.device != first->device || each.backend != first->backend);
  });
}

}  // namespace

void write_junit(const RunResult& run, AtomicFile& file) {
  std::vector<CaseResult> run_errors(run.errors.size());
  for (size_t k = 0; k < run_errors.size(); ++k) {
    run_errors[k].id = fmt::format("error {} outside the cases", k + 1);
    add_error(run_errors[k], Fault::run, run.errors[k]);
  }
  // To a CI system, cases that did not run are merely skipped.
  if (run.interrupted) {
    run_errors.push_back({.id = "interruption"});
    add_error(run_errors.back(), Fault::run, Message::from({Severity::error, {}, "the run was interrupted"}));
  }
  XmlTally tally;
  tally.add(run.cases);
  tally.add(run_errors);
  tally.seconds = run.seconds;

  JunitStream stream(file, spans_devices(run.cases));
  stream.open("testsuites", "clpipe", tally);
  for (auto first = run.cases.begin(); first != run.cases.end();) {
    const auto last = std::find_if(first, run.cases.end(), [&](const CaseResult& each) {
      return each.file != first->file || each.device != first->device || each.backend != first->backend;
    });
    stream.add_suite({first, last});
    first = last;
  }
  if (!run_errors.empty()) stream.add_suite(run_errors);
  stream.finish();
}

}  // namespace clpipe::core
