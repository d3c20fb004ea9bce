#include "execute/workspace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/checked.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

/// On each side of a buffer, under `--sanitize`.
constexpr size_t least_guard = 4096;

}  // namespace

Workspace::Workspace(Declarations& declarations, const BoundCase& bound, const Plan& plan, Runtime& runtime,
                     Queues& queues, const RunOptions& options)
    : declarations_(declarations),
      bound_(bound),
      plan_(plan),
      runtime_(runtime),
      queues_(queues),
      options_(options),
      poison_(options.poison_salt),
      named_(plan.memory.size()),
      snapshots_(plan.memory.size()) {
  const DeviceInfo& device = runtime.device().info();
  MemoryTable& memory = declarations.memory();
  uint64_t total = 0;
  const auto add_storage = [&](size_t id) {
    const BufferSymbol& buffer = memory.symbol(id);
    const MemoryDecl& decl = memory.decl(id);
    // Guard zones make the buffer a part of a larger one, and not every driver can show a part as an image.
    const size_t guard = options.sanitize && !decl.image && !plan.memory[id].has_image_view
                             ? round_up(least_guard, device.alignment)
                             : 0;
    Storage& added = storages_.emplace_back(
        runtime.device(), queues,
        StorageSpec{buffer.name, buffer.type, buffer.shape, decl.image, guard, decl.layers});
    if (added.size() > device.max_allocation) {
      fail_exceeding_device(
          Fault::run, decl.name.where,
          fmt::format("'{}' needs {}, but the largest buffer that {} can hold is {}", buffer.name,
                      byte_size(added.size()), device.name, byte_size(device.max_allocation)));
    }
    total += added.size();
    if (total > device.global_memory) {
      fail_exceeding_device(Fault::run, decl.name.where,
                            fmt::format("with '{}' the memory comes to {}, but {} has {}", buffer.name,
                                        byte_size(total), device.name, byte_size(device.global_memory)));
    }
    first_names_[&added] = id;
    return &added;
  };
  for (size_t id = 0; id < memory.size(); ++id) add_storage(id);
  for (size_t id = 0; id < memory.size(); ++id) {
    if (plan.memory[id].snapshot) snapshots_[id] = add_storage(id);
  }
  reset();
}

Workspace::~Workspace() {
  for (const auto& [path, hidden] : redirected_) AtomicFile::discard_staged(hidden);
}

void Workspace::reset() {
  for (const auto& [path, hidden] : std::exchange(redirected_, {})) AtomicFile::discard_staged(hidden);
  for (size_t id = 0; id < named_.size(); ++id) named_[id] = &storages_[id];
  variables_.assign(bound_.variables.size(), std::nullopt);
  draws_.assign(named_.size(), 0);
  has_snapshots_ = false;
  taint_.reset();
}

Number Workspace::variable(size_t slot, const Location& where) {
  taint_.read_variable(slot);
  if (const std::optional<Number>& value = variables_[slot]) return *value;
  fail_input(where,
             fmt::format("'{}' is read before any 'set' step has given it a value", bound_.variables[slot]));
}

void Workspace::assign(const VariableSymbol& variable, Number value, const Location& where) {
  if (variable.kind == Kind::unsigned_integer && value.kind == Kind::integer && value.as_long() < 0) {
    fail_misfit(where, value, Scalar::u64, fmt::format("variable '{}'", bound_.variables[variable.slot]));
  }
  variables_[variable.slot] =
      variable.kind == Kind::real ? Number::of_real(value.as_real()) : Number{variable.kind, value.bits};
}

std::string Workspace::describe(const VariableSymbol& symbol) {
  return fmt::format("{} = {}", bound_.variables[symbol.slot], to_string(variable(symbol.slot, {})));
}

const std::byte* Workspace::read(BufferRef buffer, Range elements) {
  Storage& found = storage(buffer);
  if (rereads_device_) found.distrust_host_copy();
  return found.read(elements.scaled(found.spec().type.size()));
}

void Workspace::warn(const Location& where, std::string message, std::vector<std::string> notes) {
  declarations_.warn(where, std::move(message), std::move(notes));
}

std::optional<Number> Workspace::integer_poison(BufferRef buffer, Scalar scalar) {
  return poison_.integer(scalar, first_names_.at(&storage(buffer)));
}

void Workspace::redirect(const std::string& path, std::filesystem::path hidden) {
  AtomicFile::discard_staged(std::exchange(redirected_[path], std::move(hidden)));
}

std::filesystem::path Workspace::file_to_read(std::filesystem::path path) {
  const auto found = redirected_.empty() ? redirected_.end() : redirected_.find(real_path(path));
  return found == redirected_.end() ? std::move(path) : found->second;
}

void Workspace::rotate(const std::vector<size_t>& buffers) {
  for (size_t k = 1; k < buffers.size(); ++k) std::swap(named_[buffers[k - 1]], named_[buffers[k]]);
}

void Workspace::note_inputs(const DataReader& reader) {
  if (!options_.update) return;
  std::vector<std::filesystem::path> files;
  reader.list_files(files);
  inputs_.insert(files.begin(), files.end());
}

}  // namespace clpipe::core
