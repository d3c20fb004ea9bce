#include "execute/sanitizer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "base/checked.hpp"
#include "data/nan_payloads.hpp"
#include "verify/explain.hpp"

namespace clpipe::core {
namespace {

/// For reals a signalling NaN, which any arithmetic changes. It differs from storage to storage, so that a
/// copy from one guard zone into another shows too.
std::vector<std::byte> guard_pattern(const StorageSpec& spec, size_t ordinal) {
  const Scalar scalar = spec.type.slots().front().scalar;
  const uint64_t base = scalar == Scalar::f16   ? 0x7d00
                        : scalar == Scalar::f32 ? 0x7fa5'c300
                        : is_real(scalar)       ? 0x7ff5'c3c3'c3c3'c300
                                                : 0xc3c3'c3c3'c3c3'c300;
  const uint64_t bits = base | (0x11 + 7 * ordinal % 0xd3);
  std::vector<std::byte> guard(spec.guard);
  for (size_t at = 0; at < guard.size(); at += size_of(scalar))
    std::memcpy(&guard[at], &bits, size_of(scalar));
  return guard;
}

std::array<Range, 2> guard_zones(const Storage& storage) {
  const size_t guard = storage.spec().guard;
  return {Range{0, guard}, Range{guard + storage.size(), 2 * guard + storage.size()}};
}

std::string scalar_at(const std::string& name, const StorageSpec& spec, size_t byte) {
  const std::vector<Slot>& slots = spec.type.slots();
  const auto past = std::ranges::upper_bound(slots, byte % spec.type.size(), {}, &Slot::offset);
  return element_name(name, spec.shape, byte / spec.type.size(), *(past - 1));
}

/// The offset of the first real in `bytes` that satisfies `test(value, offset)`.
template <class Test>
std::optional<size_t> find_real(const std::byte* data, const Type& type, Range bytes, Test test) {
  if (std::ranges::none_of(type.slots(), is_real, &Slot::scalar)) return std::nullopt;
  for (size_t element = bytes.begin; element < bytes.end; element += type.size()) {
    for (const Slot& slot : type.slots()) {
      const size_t at = element + slot.offset;
      if (is_real(slot.scalar) && test(load_value(slot.scalar, data + at).as_real())) return at;
    }
  }
  return std::nullopt;
}

bool is_wild(double value) { return !std::isfinite(value) && !is_poison_nan(value); }

}  // namespace

std::vector<Sanitizer::Finding> Sanitizer::launch(Launcher& launcher, const std::string& kernel) {
  std::vector<Watched> all;
  for (const KernelCall::Memory& binding : launcher.memory()) {
    Storage& storage = *binding.storage;

    auto watched = std::ranges::find(all, &storage, &Watched::storage);
    if (watched == all.end()) {
      const std::byte* before = storage.read(storage.all());
      watched =
          all.insert(all.end(), {&storage, std::string(binding.name), {}, {before, before + storage.size()}});
      guard_of(storage);
    }
    watched->bindings.push_back(&binding);
  }
  launcher.submit();
  workspace_.queues().drain();

  std::vector<Finding> findings;
  for (Watched& watched : all) {
    watched.storage->distrust_host_copy();
    watched.after = watched.storage->read(watched.storage->all());
    check_guards(watched, findings);
    check_writes(watched, launcher.signature(), findings);
  }
  if (!has_found_nan_ && launcher.has_finite_values()) check_finite(all, findings);
  for (Finding& finding : findings) finding.message = fmt::format("kernel '{}' {}", kernel, finding.message);
  return findings;
}

const std::vector<std::byte>& Sanitizer::guard_of(Storage& storage) {
  const auto [found, is_new] = guards_.try_emplace(&storage);
  if (!is_new || storage.spec().guard == 0) return found->second;
  const std::vector<std::byte>& guard = found->second = guard_pattern(storage.spec(), guards_.size());
  for (const Range zone : guard_zones(storage)) {
    workspace_.queues().current().write(
        storage.with_guards(), zone, 1,
        [&](size_t at, std::span<std::byte> chunk) { std::memcpy(chunk.data(), &guard[at], chunk.size()); },
        nullptr);
  }
  return guard;
}

void Sanitizer::check_guards(const Watched& watched, std::vector<Finding>& findings) {
  Storage& storage = *watched.storage;
  const std::vector<std::byte>& guard = guard_of(storage);
  if (guard.empty()) return;
  const size_t size = storage.spec().type.size();
  const size_t count = storage.spec().shape.count();
  for (const Range zone : guard_zones(storage)) {
    std::vector<std::byte> now(guard.size());
    workspace_.queues().current().read(
        storage.with_guards(), zone, 1,
        [&](size_t at, std::span<const std::byte> chunk) {
          std::memcpy(&now[at], chunk.data(), chunk.size());
        },
        nullptr);
    if (now == guard) continue;
    // The changed byte that is nearest to the buffer names the element.
    const bool is_before = zone.begin == 0;
    const size_t distance = is_before
                                ? std::mismatch(now.rbegin(), now.rend(), guard.rbegin()).first - now.rbegin()
                                : std::mismatch(now.begin(), now.end(), guard.begin()).first - now.begin();
    const std::string index =
        is_before ? fmt::format("-{}", distance / size + 1) : std::to_string(count + distance / size);
    findings.push_back(
        {fmt::format("wrote {} '{}', at flat element {} of {}",
                     is_before ? "before the start of" : "past the end of", watched.name, index, count)});
  }
}

void Sanitizer::check_writes(const Watched& watched, const Signature& signature,
                             std::vector<Finding>& findings) {
  RangeSet kept;
  kept.add(watched.storage->all());
  for (const KernelCall::Memory* binding : watched.bindings) {
    if (binding->writes) kept.remove(binding->bytes);
  }
  for (const Range range : kept.within(watched.storage->all())) {
    const std::byte* const end = watched.after + range.end;
    const std::byte* const changed =
        std::mismatch(watched.after + range.begin, end, &watched.before[range.begin]).first;
    if (changed == end) continue;
    const size_t at = changed - watched.after;
    const std::string element = scalar_at(watched.name, watched.storage->spec(), at);
    const auto reader = std::ranges::find_if(
        watched.bindings, [&](const auto* binding) { return binding->bytes.contains({at, at + 1}); });
    if (reader == watched.bindings.end()) {
      findings.push_back(
          {fmt::format("wrote {}, outside the region of '{}' that it was given", element, watched.name)});
    } else {
      findings.push_back(
          {fmt::format("wrote {}, but its parameter '{}' is declared as read", element,
                       signature.parameters.at((*reader)->index).name),
           {"other steps may overlap with a step that only reads, so the result is undefined"}});
    }
    return;
  }
}

void Sanitizer::check_finite(const std::vector<Watched>& all, std::vector<Finding>& findings) {
  std::vector<std::string> notes;
  for (const Watched& watched : all) {
    for (const KernelCall::Memory* binding : watched.bindings) {
      const StorageSpec& spec = watched.storage->spec();
      if (find_real(watched.before.data(), spec.type, binding->bytes, is_wild)) return;
      const auto unwritten = binding->writes
                                 ? std::nullopt
                                 : find_real(watched.before.data(), spec.type, binding->bytes, is_poison_nan);
      if (unwritten)
        notes.push_back(
            fmt::format("its input {} looks unwritten", scalar_at(watched.name, spec, *unwritten)));
    }
  }
  for (const Watched& watched : all) {
    for (const KernelCall::Memory* binding : watched.bindings) {
      const StorageSpec& spec = watched.storage->spec();
      double made = 0;
      const auto at = find_real(watched.after, spec.type, binding->bytes,
                                [&](double value) { return is_wild(made = value); });
      if (!at) continue;
      has_found_nan_ = true;
      findings.push_back(
          {fmt::format("made {} from finite inputs, first at {}", std::isnan(made) ? "a NaN" : "an infinity",
                       scalar_at(watched.name, spec, *at)),
           std::move(notes), false});
      return;
    }
  }
}

}  // namespace clpipe::core
