#include "report/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

/// Over all cases, so that a large sweep still gives a file that a viewer can open.
constexpr size_t max_traced_commands = 500'000;

class TraceWriter {
 public:
  explicit TraceWriter(AtomicFile& file) : file_(file) {}

  void write(const RunResult& result) {
    file_.append(R"({"displayTimeUnit":"ns","traceEvents":[)");
    for (const CaseResult& traced : result.cases) {
      if (traced.timeline) add_case(traced, *traced.timeline);
    }
    if (cases_left_out_ > 0) {
      start_process("left out");
      add_note(counted(cases_left_out_, "later case") + " left out; choose cases with --case or -k", 0);
    }
    const Event totals = {{"commands_left_out", commands_left_out_}, {"cases_left_out", cases_left_out_}};
    file_.append(fmt::format("{}\n],\"otherData\":{}}}\n", pending_, totals.dump()));
  }

 private:
  using Event = nlohmann::ordered_json;

  void add_case(const CaseResult& traced, const Timeline& timeline) {
    commands_left_out_ += timeline.left_out;
    if (cases_left_out_ > 0 || commands_ >= max_traced_commands) {
      ++cases_left_out_;
      commands_left_out_ += timeline.commands.size();
      return;
    }
    commands_ += timeline.commands.size();

    start_process(traced.device.empty() ? traced.id
                                        : fmt::format("{} on {}", traced.id, device_label(traced)));
    for (const std::string& track : timeline.tracks) add_thread(track);
    origin_ = UINT64_MAX;
    for (const auto& command : timeline.commands) origin_ = std::min(origin_, command.start);

    double last_end = 0;
    for (const auto& command : timeline.commands) {
      add_command(command);
      last_end = std::max(last_end, microseconds(end_of(command)));
    }
    for (const auto& wait : timeline.waits) {
      add_arrow(timeline.commands.at(wait.from), timeline.commands.at(wait.to), wait.reason);
    }
    if (timeline.left_out > 0) add_note(counted(timeline.left_out, "later command") + " left out", last_end);
  }

  void start_process(const std::string& name) {
    ++process_;
    first_thread_ = next_thread_;
    add({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", printable(name)}}}}, 0);
  }

  void add_thread(const std::string& name) {
    const size_t track = next_thread_++ - first_thread_;
    add({{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", printable(name)}}}}, track);
  }

  void add_command(const Timeline::Command& command) {
    Event args = Event::object();
    if (command.line > 0) args["line"] = command.line;
    if (command.bytes > 0) args["bytes"] = command.bytes;
    add({{"ph", "X"},
         {"name", printable(command.name)},
         {"cat", printable(command.kind)},
         {"ts", microseconds(command.start)},
         {"dur", static_cast<double>(end_of(command) - command.start) / 1000},
         {"args", std::move(args)}},
        command.track);
  }

  /// Each end of an arrow binds to the slice around it, so its tail starts just inside the producer.
  void add_arrow(const Timeline::Command& from, const Timeline::Command& to, const std::string& reason) {
    Event arrow = {{"ph", "s"}, {"name", printable(reason)}, {"cat", "wait"}, {"id", ++arrows_}};
    arrow["ts"] = microseconds(from.end > from.start ? from.end - 1 : from.start);
    add(arrow, from.track);
    arrow.update({{"ph", "f"}, {"bp", "e"}, {"ts", microseconds(to.start)}});
    add(arrow, to.track);
  }

  void add_note(const std::string& text, double at) {
    add({{"ph", "i"}, {"s", "p"}, {"name", text}, {"cat", "note"}, {"ts", at}}, 0);
  }

  void add(Event event, size_t track) {
    event["pid"] = process_;
    event["tid"] = first_thread_ + track;
    pending_ += std::exchange(separator_, ",\n");
    pending_ += event.dump();
    if (pending_.size() > size_t{1} << 16) file_.append(std::exchange(pending_, {}));
  }

  static uint64_t end_of(const Timeline::Command& command) { return std::max(command.start, command.end); }
  double microseconds(uint64_t clock) const { return static_cast<double>(clock - origin_) / 1000; }

  AtomicFile& file_;
  std::string pending_;
  const char* separator_ = "\n";
  /// Each case's time starts at its first command: the clocks of different workers need not agree.
  uint64_t origin_ = 0;
  size_t process_ = 0;
  size_t first_thread_ = 1;
  size_t next_thread_ = 1;
  size_t arrows_ = 0;
  size_t commands_ = 0;
  uint64_t commands_left_out_ = 0;
  size_t cases_left_out_ = 0;
};

}  // namespace

void write_trace(const RunResult& result, AtomicFile& file) { TraceWriter(file).write(result); }

}  // namespace clpipe::core
