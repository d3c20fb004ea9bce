#include "execute/taint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "execute/workspace.hpp"

namespace clpipe::core {

void TaintTracker::reset() {
  memory_.clear();
  variables_.clear();
  forget_value();
  // A step that `when` turns off in this case would have been given buffers too.
  if (workspace_.bound().drops_writing_steps) return;
  MemoryTable& memory = workspace_.declarations().memory();
  for (size_t id = 0; id < memory.size(); ++id) {
    if (workspace_.bound().written[id] || memory.init(id) != nullptr) continue;
    const BufferSymbol& buffer = memory.symbol(id);
    if (std::ranges::none_of(buffer.type.slots(), is_real, &Slot::scalar)) continue;
    TaintedElements& tainted = memory_[&workspace_.storage({id})];
    tainted.cause = {memory.decl(id).name.where, buffer.name};
    tainted.indices.add({0, buffer.shape.count()});
  }
}

void TaintTracker::forget_value() {
  cause_.reset();
  taints_all_ = false;
  elements_ = {};
}

void TaintTracker::add(const Cause& cause, std::optional<size_t> element) {
  if (!cause_) cause_ = cause;
  if (element) elements_.add({*element, *element + 1});
  taints_all_ = taints_all_ || !element;
}

bool TaintTracker::load(const Storage& storage, size_t index, std::optional<size_t> element) {
  const auto found = memory_.find(&storage);
  if (found == memory_.end() || found->second.indices.within({index, index + 1}).empty()) return false;
  add(found->second.cause, element);
  return true;
}

bool TaintTracker::watches(BufferRef buffer) {
  return !memory_.empty() && memory_.contains(&workspace_.storage(buffer));
}

bool TaintTracker::on_load(BufferRef buffer, size_t index, std::optional<size_t> element) {
  return load(workspace_.storage(buffer), index, element);
}

void TaintTracker::read_variable(size_t slot) {
  if (variables_.empty()) return;
  if (const auto found = variables_.find(slot); found != variables_.end()) add(found->second, std::nullopt);
}

void TaintTracker::read_region(const Storage& storage, const Region& region) {
  if (!memory_.contains(&storage)) return;
  for (size_t position = 0; position < region.count() && !cause_; ++position)
    load(storage, region.index(position), std::nullopt);
}

void TaintTracker::assign_variable(size_t slot) {
  if (cause_) {
    variables_[slot] = *cause_;
  } else {
    variables_.erase(slot);
  }
}

void TaintTracker::assign_region(const Storage& storage, const Region& region) {
  if (!cause_ && !memory_.contains(&storage)) return;
  TaintedElements& tainted = memory_[&storage];
  if (cause_) tainted.cause = *cause_;
  const size_t longest = region.is_contiguous() ? region.count() : 1;
  region.for_each_run({0, region.count()}, longest, [&](Run run, size_t /*position*/) {
    const Range indices{run.first, run.first + run.count};
    taints_all_ ? tainted.indices.add(indices) : tainted.indices.remove(indices);
  });
  for (const Range indices : elements_.within(region.span())) tainted.indices.add(indices);
  if (tainted.indices.empty()) memory_.erase(&storage);
}

void TaintTracker::copy(const Storage& from, const Region& from_region, const Storage& to,
                        const Region& to_region) {
  begin();
  const size_t count = memory_.contains(&from) ? from_region.count() : 0;
  for (size_t position = 0; position < count; ++position)
    load(from, from_region.index(position), to_region.index(position));
  assign_region(to, to_region);
}

void TaintTracker::warn_if_tainted(const Location& where, std::string_view what) {
  if (!cause_) return;
  const std::string reason =
      cause_->buffer.empty()
          ? fmt::format("the test at {}:{} meets an unwritten real, and gives an ordinary true or false",
                        cause_->where.brief(), cause_->where.column())
          : fmt::format("'{}' has no 'init', and no step is given it to write", cause_->buffer);
  workspace_.warn(
      where, fmt::format("{}, but rests on unwritten memory", what),
      {reason, "write that memory first, leave it out with a region, or test it with unwritten(...)"});
}

}  // namespace clpipe::core
