#include "program/library.hpp"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "program/compiled_program.hpp"

namespace clpipe::core {

struct ProgramLibrary::State {
  static constexpr size_t most_entries = 256;

  /// One of these is set. A program that keeps state is made anew each time, from its source.
  struct Entry {
    std::shared_ptr<CompiledProgram> program;
    std::optional<ProgramSource> source;
    std::optional<Diagnostic> error;
    uint64_t last_used = 0;
    bool may_be_stale = false;
  };

  Entry& entry_for(const ProgramSpec& spec) {
    std::string key = program_key(spec);
    if (entries.size() >= most_entries && !entries.contains(key)) {
      entries.erase(
          std::ranges::min_element(entries, {}, [](const auto& each) { return each.second.last_used; }));
    }
    Entry& entry = entries[std::move(key)];
    entry.last_used = ++clock;
    return entry;
  }

  static bool is_current(const Entry& entry, const ProgramSpec& spec) {
    if (!entry.program) return false;
    const GatheredSource& old = entry.program->source().gathered();
    const ProgramSource fresh(spec);
    const GatheredSource& now = fresh.gathered();
    const auto copy_text = &GatheredSource::Header::copy_text;
    return now.is_complete && now.text == old.text && now.module == old.module &&
           std::ranges::equal(now.headers, old.headers, {}, copy_text, copy_text);
  }

  /// Only the preprocessor knows whether an include that clpipe cannot find is reached. If the source builds
  /// with each such include refused, none is, and the program can be cached.
  std::shared_ptr<CompiledProgram> compile(const ProgramSpec& spec) const {
    const ProgramSource source(spec);
    try {
      return std::make_shared<CompiledProgram>(device, source, cache);
    } catch (const Error& error) {
      if (error.fault() != Fault::input || !source.gathered().has_unfound_include) throw;
    }
    return std::make_shared<CompiledProgram>(device, ProgramSource(spec, UnfoundInclude::left_to_driver),
                                             cache);
  }

  std::shared_ptr<CompiledProgram> build(const ProgramSpec& spec, Entry& entry) const {
    try {
      auto program =
          entry.source ? std::make_shared<CompiledProgram>(device, *entry.source, cache) : compile(spec);
      if (program->keeps_state()) {
        entry.source = program->source();
      } else {
        entry.program = program;
      }
      return program;
    } catch (Error& error) {
      if (!spec.pieces.empty()) error.place_at(spec.pieces.front().where);
      if (error.fault() == Fault::input) entry.error = error.diagnostic();
      throw;
    }
  }

  Device& device;
  DiskCache cache;
  std::unordered_map<std::string, Entry> entries;
  uint64_t clock = 0;
};

ProgramLibrary::ProgramLibrary(Device& device, bool use_disk_cache)
    : state_(std::make_unique<State>(State{
          device, DiskCache(use_disk_cache ? DiskCache::usual_folder() : std::filesystem::path(), {})})) {}

ProgramLibrary::~ProgramLibrary() = default;

ProgramLibrary::Found ProgramLibrary::get(const ProgramSpec& spec, Diagnostics& warnings) {
  State::Entry& entry = state_->entry_for(spec);
  if (entry.may_be_stale && !State::is_current(entry, spec)) entry = {.last_used = entry.last_used};
  entry.may_be_stale = false;
  if (entry.error) throw Error(Fault::input, *entry.error);
  const bool is_new = !entry.program;
  const std::shared_ptr<CompiledProgram> program = is_new ? state_->build(spec, entry) : entry.program;
  for (const Diagnostic& warning : program->warnings()) warnings.add(warning);
  return {program, is_new && program->was_compiled()};
}

void ProgramLibrary::expect_edits() {
  for (auto& [key, entry] : state_->entries) entry.may_be_stale = true;
}

std::string program_key(const ProgramSpec& spec) {
  std::string key;
  key.reserve(256);
  const auto add = [&](char kind, std::string_view text) {
    key.append(1, kind).append(std::to_string(text.size())).append(1, ':').append(text);
  };
  for (const ProgramSpec::Piece& piece : spec.pieces) {
    add('f', piece.path.native());
    if (piece.text) add('t', piece.text->text);
  }
  for (const ProgramSpec::Substitution& substitution : spec.substitutions) {
    add('n', substitution.name);
    if (substitution.text) add('v', *substitution.text);
  }
  add('o', spec.options);
  // The folder of an -I is relative to the file that spells it.
  if (spec.options.find("-I") != std::string::npos) add('w', spec.options_where.path());
  for (const std::filesystem::path& folder : spec.include_dirs) add('i', folder.native());
  return key;
}

}  // namespace clpipe::core
