#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "base/wire.hpp"
#include "device/device_info.hpp"
#include "result/result.hpp"

namespace clpipe::core {

// Each `fields` calls `visit(name, member)` for every member. JSON and the workers' wire form are both
// written and read through them, so a new member takes one line here.

constexpr std::array<std::string_view, 6> words_of(Status /*any*/) {
  return {"passed", "failed", "error", "skipped", "xfailed", "not_run"};
}
constexpr std::array<std::string_view, 2> words_of(Severity /*any*/) { return {"warning", "error"}; }
constexpr std::array<std::string_view, 3> words_of(Fault /*any*/) { return {"input", "run", "driver"}; }

constexpr std::array<std::string_view, 2> words_of(Backend /*any*/) { return {"opencl", "cuda"}; }

template <class Enum>
constexpr std::string_view word_for(Enum value) {
  return words_of(value).at(static_cast<size_t>(value));
}

void fields(auto& visit, Message& message) {
  visit("severity", message.severity);
  visit("file", message.file);
  visit("line", message.line);
  visit("column", message.column);
  visit("text", message.text);
  visit("rendered", message.rendered);
  if constexpr (requires { visit.is_wire; }) visit("cause", message.cause);
}

void fields(auto& visit, Mismatch& mismatch) {
  visit("index", mismatch.index);
  visit("element", mismatch.element);
  visit("expected", mismatch.expected);
  visit("actual", mismatch.actual);
  visit("looks_unwritten", mismatch.looks_unwritten);
}

void fields(auto& visit, Preview::Origin& origin) {
  visit("buffer", origin.buffer);
  visit("shape", origin.shape);
  visit("planes", origin.planes);
  visit("first", origin.first);
  visit("last", origin.last);
  visit("indices", origin.indices);
  visit("paths", origin.paths);
}

void fields(auto& visit, Preview& preview) {
  visit("columns", preview.columns);
  visit("rows", preview.rows);
  visit("width", preview.width);
  visit("height", preview.height);
  visit("expected", preview.expected);
  visit("actual", preview.actual);
  visit("failed", preview.failed);
  visit("origin", preview.origin);
}

void fields(auto& visit, CheckResult& check) {
  visit("name", check.name);
  visit("file", check.file);
  visit("line", check.line);
  visit("status", check.status);
  visit("elements", check.elements);
  visit("mismatches", check.mismatches);
  visit("first", check.first);
  visit("worst", check.worst);
  visit("pass", check.pass);
  visit("explanation", check.explanation);
  visit("preview", check.preview);
}

void fields(auto& visit, Counts& counts) {
  visit("builds", counts.builds);
  visit("launches", counts.launches);
  visit("empty_launches", counts.empty_launches);
  visit("cross_stream_waits", counts.cross_stream_waits);
  visit("bytes_to_device", counts.bytes_to_device);
  visit("bytes_to_host", counts.bytes_to_host);
}

void fields(auto& visit, Seconds& seconds) {
  visit("build", seconds.build);
  visit("init", seconds.init);
  visit("steps", seconds.steps);
  visit("verify", seconds.verify);
}

void fields(auto& visit, WrittenFile& file) {
  visit("path", file.path);
  visit("digest", file.digest);
  visit("change", file.change);
  if constexpr (requires { visit.is_wire; }) visit("staged", file.staged);
}

void fields(auto& visit, AppendedTable& table) {
  visit("path", table.path);
  visit("columns", table.columns);
  visit("rows", table.rows);
  visit("values", table.values);
}

void fields(auto& visit, Timeline::Command& command) {
  visit("name", command.name);
  visit("kind", command.kind);
  visit("track", command.track);
  visit("start", command.start);
  visit("end", command.end);
  visit("line", command.line);
  visit("bytes", command.bytes);
}

void fields(auto& visit, Timeline::Wait& wait) {
  visit("from", wait.from);
  visit("to", wait.to);
  visit("reason", wait.reason);
}

void fields(auto& visit, Timeline& timeline) {
  visit("tracks", timeline.tracks);
  visit("commands", timeline.commands);
  visit("waits", timeline.waits);
  visit("left_out", timeline.left_out);
}

void fields(auto& visit, Timing& timing) {
  visit("median", timing.median);
  visit("spread", timing.spread);
  visit("least", timing.least);
  visit("samples", timing.samples);
}

void fields(auto& visit, BenchResult::KernelTiming& kernel) {
  visit("name", kernel.name);
  visit("launches", kernel.launches);
  visit("bytes", kernel.bytes);
  visit("time", kernel.time);
  visit("flops", kernel.flops);
}

void fields(auto& visit, BenchResult& bench) {
  visit("whole", bench.whole);
  visit("kernels", bench.kernels);
  visit("flags", bench.flags);
  visit("baseline", bench.baseline);
}

void fields(auto& visit, LaunchTally& tally) {
  visit("step", tally.step);
  visit("offset", tally.offset);
  visit("length", tally.length);
  visit("label", tally.label);
  visit("launched", tally.launched);
}

void fields(auto& visit, CaseResult& result) {
  visit("id", result.id);
  visit("file", result.file);
  visit("line", result.line);
  visit("params", result.params);
  visit("device", result.device);
  visit("backend", result.backend);
  visit("status", result.status);
  if (result.status == Status::error) visit("fault", result.fault);
  visit("unchecked", result.unchecked);
  visit("message", result.message);
  visit("messages", result.messages);
  visit("checks", result.checks);
  visit("records", result.records);
  visit("tables", result.tables);
  visit("output", result.output);
  visit("counts", result.counts);
  visit("seconds", result.seconds);
  visit("written", result.written);
  visit("inputs", result.inputs);
  visit("timeline", result.timeline);
  visit("bench", result.bench);
  visit("aim", result.aim);
  visit("rerun", result.rerun);
  if constexpr (requires { visit.is_wire; }) visit("launch_tallies", result.launch_tallies);
}

void fields(auto& visit, Shard::Input& input) {
  visit("pipeline", input.pipeline);
  visit("path", input.path);
  visit("digest", input.digest);
}

void fields(auto& visit, Shard& shard) {
  visit("index", shard.index);
  visit("count", shard.count);
  visit("cases", shard.cases);
  visit("fingerprint", shard.fingerprint);
  visit("inputs", shard.inputs);
  visit("positions", shard.positions);
}

void fields(auto& visit, SearchResult::Leader& leader) {
  visit("id", leader.id);
  visit("position", leader.position);
  visit("is_tied", leader.is_tied);
}

void fields(auto& visit, SearchResult& search) {
  visit("aim", search.aim);
  visit("maximizes", search.maximizes);
  visit("is_time", search.is_time);
  visit("per", search.per);
  visit("first", search.first);
  visit("tries", search.tries);
  visit("is_exhaustive", search.is_exhaustive);
  visit("leaders", search.leaders);
  visit("flags", search.flags);
}

void fields(auto& visit, JournalEntry& entry) {
  visit("search", entry.search);
  visit("point", entry.point);
  visit("seconds", entry.seconds);
  visit("inputs", entry.inputs);
  visit("case", entry.result);
}

/// All but the cases, which are written and read one at a time.
void fields(auto& visit, RunResult& run) {
  visit("seconds", run.seconds);
  visit("interrupted", run.interrupted);
  visit("errors", run.errors);
  visit("shard", run.shard);
  visit("searches", run.searches);
}

void fields(auto& visit, CudaInfo& cuda) {
  visit("ordinal", cuda.ordinal);
  visit("architecture", cuda.architecture);
  visit("max_shared_bytes", cuda.max_shared_bytes);
  visit("has_opencl", cuda.has_opencl);
}

void fields(auto& visit, DeviceInfo& device) {
  visit("index", device.index);
  visit("name", device.name);
  visit("platform", device.platform);
  visit("version", device.version);
  visit("driver", device.driver);
  visit("vendor", device.vendor);
  visit("is_gpu", device.is_gpu);
  visit("is_cpu", device.is_cpu);
  visit("backend", device.backend);
  visit("cuda", device.cuda);
  visit("problem", device.problem);
  visit("compute_units", device.compute_units);
  visit("max_work_group_size", device.max_work_group_size);
  visit("max_work_item_sizes", device.max_work_item_sizes);
  visit("local_memory", device.local_memory);
  visit("global_memory", device.global_memory);
  visit("constant_memory", device.constant_memory);
  visit("max_allocation", device.max_allocation);
  visit("alignment", device.alignment);
  visit("sub_group_size", device.sub_group_size);
  visit("non_uniform_groups", device.non_uniform_groups);
  visit("c_version", device.c_version);
  visit("images", device.images);
  visit("little_endian", device.little_endian);
  visit("takes_spirv", device.takes_spirv);
  visit("shares_host_memory", device.shares_host_memory);
  visit("small_buffer", device.small_buffer);
  visit("exact_reals", device.exact_reals);
  visit("extensions", device.extensions);
}

}  // namespace clpipe::core
