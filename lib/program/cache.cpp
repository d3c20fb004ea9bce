#include "program/cache.hpp"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "program/language.hpp"
#include "source/gathered.hpp"

namespace clpipe::core {

struct ProgramCache::State {
  static constexpr size_t most_entries = 256;

  struct Entry {
    /// At most one of these two is set.
    std::shared_ptr<BuiltProgram> program;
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
    const ProgramSource fresh = language_of(spec).gather(spec);
    const GatheredSource& now = fresh.gathered();
    const auto copy_text = &GatheredSource::Header::copy_text;
    return now.is_complete && now.text == old.text && now.module == old.module &&
           now.wrappers == old.wrappers &&
           std::ranges::equal(now.headers, old.headers, {}, copy_text, copy_text);
  }

  void build(const ProgramSpec& spec, Entry& entry) const {
    try {
      entry.program =
          entry.program ? entry.program->fresh_copy() : language_of(spec).build(spec, device, cache);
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

ProgramCache::ProgramCache(Device& device, bool use_disk_cache)
    : state_(std::make_unique<State>(State{
          device, DiskCache(use_disk_cache ? DiskCache::usual_folder() : std::filesystem::path(), {})})) {}

ProgramCache::~ProgramCache() = default;

ProgramCache::Found ProgramCache::get(const ProgramSpec& spec, Diagnostics& warnings) {
  State::Entry& entry = state_->entry_for(spec);
  if (entry.may_be_stale && !State::is_current(entry, spec)) entry = {.last_used = entry.last_used};
  entry.may_be_stale = false;
  if (entry.error) throw Error(Fault::input, *entry.error);
  const bool is_new = !entry.program || entry.program->keeps_state();
  if (is_new) state_->build(spec, entry);
  const std::shared_ptr<BuiltProgram>& program = entry.program;
  for (const Diagnostic& warning : program->warnings()) warnings.add(warning);
  return {program, is_new && program->was_compiled()};
}

void ProgramCache::expect_edits() {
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
    add(static_cast<char>('A' + static_cast<int>(substitution.sort)),
        substitution.name + substitution.parameters);
    if (substitution.text) add('v', *substitution.text);
  }
  if (spec.language) add('l', *spec.language == SourceLanguage::cuda ? "cuda" : "opencl");
  for (const std::string& expression : spec.name_expressions) add('e', expression);
  add('o', spec.options);
  // The folder of an -I is relative to the file that spells it.
  if (spec.options.find("-I") != std::string::npos) add('w', spec.options_where.path());
  for (const std::filesystem::path& folder : spec.include_dirs) add('i', folder.native());
  return key;
}

}  // namespace clpipe::core
