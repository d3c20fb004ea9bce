// The other side of this conversation is server.py, which describes it.

#include "reference/references.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <future>
#include <span>
#include <system_error>
#include <variant>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/digest.hpp"
#include "base/text.hpp"
#include "memory/host_memory.hpp"

namespace clpipe::core {
namespace {

/// A result of exactly 1 GiB still fits, with its header.
constexpr size_t most_kept_bytes = size_t{1025} << 20;

/// Each result takes at least a page.
size_t cost_of(const NpyBytes& result) { return result.size + 4096; }

void put_count(uint64_t count, ChunkSink out) { out(std::as_bytes(std::span(&count, 1))); }

void put_text(std::string_view text, ChunkSink out) {
  put_count(text.size(), out);
  out(std::as_bytes(std::span(text)));
}

/// Everything that a result may depend on.
void put_call(const PythonCall& call, ChunkSink out) {
  put_text(call.function, out);
  put_text(call.seed, out);
  put_count(call.folders.size(), out);
  for (const std::filesystem::path& folder : call.folders)
    put_text((std::filesystem::current_path() / folder).native(), out);
  put_count(call.arguments.size(), out);
  const Overloaded put_value{
      [&](const std::string& text) {
        put_text("text", out);
        put_text(text, out);
      },
      [&](const HostArray& array) {
        put_text("array", out);
        array.write_npy(out);
      },
      [&](const std::vector<HostArray>& items) {
        put_text("tuple", out);
        put_count(items.size(), out);
        for (const HostArray& item : items) item.write_npy(out);
      },
  };
  for (const PythonCall::Argument& argument : call.arguments) {
    put_text(argument.keyword, out);
    std::visit(put_value, argument.value);
  }
}

std::string key_of(const PythonCall& call) {
  Digest digest;
  put_call(call, [&](std::span<const std::byte> bytes) { digest.add(bytes); });
  return digest.hex();
}

NpyBytes get_bytes(PythonProcess& process, const PythonProcess::Listener& listener) {
  uint64_t size = 0;
  process.receive(std::as_writable_bytes(std::span(&size, 1)), listener);
  const std::shared_ptr<std::byte> data = allocate_host_memory(size);
  process.receive({data.get(), size}, listener);
  return {data, size};
}

std::string get_text(PythonProcess& process, const PythonProcess::Listener& listener) {
  const NpyBytes bytes = get_bytes(process, listener);
  return {reinterpret_cast<const char*>(bytes.data.get()), bytes.size};
}

std::unique_ptr<PythonProcess> start_interpreter(const PythonProcess::Listener& listener) {
  auto process = std::make_unique<PythonProcess>();
  std::string problem;
  try {
    problem = get_text(*process, listener);
  } catch (const PythonProcess::Ended& ended) {
    problem = ended.how + " while starting";
  }
  if (problem.empty()) return process;
  fail_run(
      {}, fmt::format("'{}' {}", python_program(), problem),
      {"CLPIPE_PYTHON names the interpreter for 'python' data, which needs Python 3.8 or later and NumPy"});
}

}  // namespace

NpyBytes References::call(const PythonCall& call, const PythonProcess::Listener& listener) {
  // A first call cannot be a repeat, so its key is worked out while the interpreter starts.
  const std::shared_future<std::string> key =
      std::async(results_.empty() ? std::launch::async : std::launch::deferred, key_of, std::cref(call));
  if (const auto found = results_.empty() ? by_key_.end() : by_key_.find(key.get()); found != by_key_.end()) {
    results_.splice(results_.begin(), results_, found->second);
    return results_.front().second;
  }
  NpyBytes result = ask_interpreter(call, listener);
  keep(key.get(), result);
  return result;
}

NpyBytes References::ask_interpreter(const PythonCall& call, const PythonProcess::Listener& listener) try {
  // Whatever cuts the conversation short destroys the process, and the next call starts another.
  std::unique_ptr<PythonProcess> process = std::move(process_);
  if (!process || !process->is_alive()) process = start_interpreter(listener);
  const auto send = [&](std::span<const std::byte> bytes) { process->send(bytes, listener); };
  put_text(std::filesystem::current_path().native(), send);
  put_call(call, send);

  const std::string modules = get_text(*process, listener);
  for (const std::string_view path : split(modules, '\0')) {
    if (!path.empty()) modules_.try_emplace(std::string(path), stamp_of(std::string(path)));
  }
  const std::string problem = get_text(*process, listener);
  const NpyBytes result = problem.empty() ? get_bytes(*process, listener) : NpyBytes();
  const std::string detail = problem.empty() ? "" : get_text(*process, listener);
  process->flush_output(listener);
  process_ = std::move(process);
  if (problem.empty()) return result;
  fail_input(call.where, problem, detail.empty() ? std::vector<std::string>() : std::vector{detail});
} catch (const PythonProcess::Ended& ended) {
  fail_run(call.where, fmt::format("Python {} in '{}'", ended.how, call.function));
}

void References::keep(const std::string& key, const NpyBytes& result) {
  if (cost_of(result) > most_kept_bytes) return;
  results_.emplace_front(key, result);
  by_key_[key] = results_.begin();
  for (kept_bytes_ += cost_of(result); kept_bytes_ > most_kept_bytes; results_.pop_back()) {
    kept_bytes_ -= cost_of(results_.back().second);
    by_key_.erase(results_.back().first);
  }
}

References::FileStamp References::stamp_of(const std::string& path) {
  std::error_code gone;
  return {std::filesystem::last_write_time(path, gone), std::filesystem::file_size(path, gone)};
}

std::vector<std::string> References::module_files() const {
  std::vector<std::string> paths;
  for (const auto& [path, stamp] : modules_) paths.push_back(path);
  return paths;
}

void References::expect_edits() {
  if (std::ranges::any_of(modules_, [](const auto& each) { return stamp_of(each.first) != each.second; }))
    *this = {};
}

}  // namespace clpipe::core
