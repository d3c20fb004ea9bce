#include "execute/fill.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "bind/step_values.hpp"
#include "data/elements.hpp"
#include "execute/device_formulas.hpp"
#include "memory/host_memory.hpp"
#include "memory/region_copy.hpp"

namespace clpipe::core {
namespace {

/// From this size on, data for the device skips the host's copy.
constexpr size_t least_streamed = size_t{8} << 20;

bool is_on_device(Workspace& workspace, size_t buffer) { return workspace.plan().memory[buffer].on_device; }

/// Sending at once keeps the upload on this step's queue, where no other stream has to wait for it.
void send_if_wanted(Workspace& workspace, size_t buffer) {
  Storage& storage = workspace.storage({buffer});
  if (is_on_device(workspace, buffer) && !storage.is_shared() && workspace.queues().size() > 1)
    storage.send();
}

void read_in_shares(const DataReader& reader, Range positions, size_t size, std::byte* out) {
  for_each_share(positions, size,
                 [&](Range share) { reader.read(share, out + (share.begin - positions.begin) * size); });
}

void fill_alike(Workspace& workspace, size_t buffer, Range elements, std::span<const std::byte> element,
                bool records_event) {
  constexpr size_t longest_pattern = 128;
  Storage& storage = workspace.storage({buffer});
  const size_t size = element.size();
  const Range bytes = elements.scaled(size);
  const bool one_byte = std::ranges::count(element, element.front()) == std::ssize(element);
  const bool is_pattern = std::has_single_bit(size) && size <= longest_pattern;
  const bool host_has_it = storage.is_shared() && storage.is_on_host(bytes);
  if (is_on_device(workspace, buffer) && (is_pattern || one_byte) && !storage.spec().image && !host_has_it) {
    storage.fill_on_device(bytes, is_pattern ? element : element.first(1), records_event);
    return;
  }
  std::byte* const host = storage.overwrite(bytes);
  for_each_share(elements, size,
                 [&](Range share) { tile(element, {host + share.begin * size, share.size() * size}); });
}

void stream_to_device(Storage& storage, const DataReader& reader, Range elements) {
  const Type& type = storage.spec().type;
  storage.stream_in(elements.scaled(type.size()), [&](size_t at, std::span<std::byte> chunk) {
    if (type.has_padding()) std::memset(chunk.data(), 0, chunk.size());
    read_in_shares(reader, {at / type.size(), (at + chunk.size()) / type.size()}, type.size(), chunk.data());
  });
}

/// Works out every value before it sets any.
void fill_through_copy(Storage& storage, const DataReader& reader, const Region& region, bool keeps_some) {
  const size_t size = storage.spec().type.size();
  const Range positions{0, region.count()};
  const std::shared_ptr<std::byte> values = allocate_host_memory(region.count() * size);
  if (keeps_some) gather(storage.read(region.span().scaled(size)), region, positions, size, values.get());
  read_in_shares(reader, positions, size, values.get());
  copy_on_host(values.get(), Region::whole(region.shape), storage, region, size);
}

void write_data(Workspace& workspace, size_t buffer, const Data& data, const Region& region, uint64_t draw,
                bool records_event) {
  const std::vector<BufferRef>& read = data.uses().buffers;
  const bool reads_itself = std::ranges::find(read, BufferRef{buffer}) != read.end();
  // This comes first, since opening a formula brings the buffers that it reads to the host.
  if (!reads_itself && offload_fill(workspace, buffer, data, region, draw)) return;
  const std::unique_ptr<DataReader> reader = data.open({workspace, region, draw});
  workspace.note_inputs(*reader);
  if (region.count() == 0) return;
  Storage& storage = workspace.storage({buffer});
  const size_t size = storage.spec().type.size();
  const Range bytes = region.span().scaled(size);
  const bool sets_all_bytes = data.sets_every_slot() && region.is_contiguous();

  if (sets_all_bytes && reader->is_uniform()) {
    std::vector<std::byte> element(size);
    reader->read({0, 1}, element.data());
    fill_alike(workspace, buffer, region.span(), element, records_event);
  } else if (!region.is_contiguous() || reads_itself) {
    fill_through_copy(storage, *reader, region, !data.sets_every_slot());
  } else if (sets_all_bytes && read.empty() && bytes.size() >= least_streamed &&
             is_on_device(workspace, buffer) && !storage.is_shared() && !storage.spec().image) {
    stream_to_device(storage, *reader, region.span());
  } else {
    std::byte* const host = sets_all_bytes ? storage.overwrite(bytes) : storage.modify(bytes);
    read_in_shares(*reader, {0, region.count()}, size, host + bytes.begin);
  }
}

void fill_region(Workspace& workspace, size_t buffer, const Data& data, const Region& region, uint64_t draw,
                 bool records_event) {
  TaintTracker& taint = workspace.taint();
  taint.begin();
  write_data(workspace, buffer, data, region, draw, records_event);
  taint.assign_region(workspace.storage({buffer}), region);
}

void copy_region(Workspace& workspace, Storage& from, const Region& from_region, Storage& to,
                 const Region& to_region, size_t size, bool device_wants_it, bool records_event) {
  const Range source = from_region.span().scaled(size);
  if (from.spec().image || to.spec().image || !device_wants_it) {
    copy_on_host(from.read(source), from_region, to, to_region, size);
  } else {
    copy_on_device(workspace.queues(), from, from_region, to, to_region, size, records_event);
  }
}

}  // namespace

void initialise_memory(Workspace& workspace) {
  MemoryTable& memory = workspace.declarations().memory();
  for (const size_t id : memory.init_order()) {
    const BufferSymbol& buffer = memory.symbol(id);
    const Data* init = memory.init(id);
    const size_t count = buffer.shape.count();
    try {
      if (count > 0 && (init == nullptr || !init->sets_every_slot())) {
        fill_alike(workspace, id, {0, count}, workspace.poison().element(buffer.type, id), false);
      }
      if (init != nullptr) fill_region(workspace, id, *init, Region::whole(buffer.shape), 0, false);
    } catch (Error& error) {
      error.place_at(memory.decl(id).name.where);
      throw;
    }
  }
}

void ready_memory_for_steps(Workspace& workspace) {
  MemoryTable& memory = workspace.declarations().memory();
  for (size_t id = 0; id < memory.size(); ++id) {
    Storage& storage = workspace.storage({id});
    const Region whole = Region::whole(storage.spec().shape);
    try {
      if (Storage* snapshot = workspace.snapshot(id); snapshot != nullptr && storage.size() > 0) {
        copy_region(workspace, storage, whole, *snapshot, whole, storage.spec().type.size(),
                    !storage.is_on_host(storage.all()), false);
      }
      if (is_on_device(workspace, id)) storage.send();
    } catch (Error& error) {
      error.place_at(memory.decl(id).name.where);
      throw;
    }
  }
  workspace.use_snapshots();
}

void run_fill(Workspace& workspace, const FillStep& step, bool records_event) {
  const size_t buffer = step.region.buffer().id;
  fill_region(workspace, buffer, step.data, step.region.evaluate(workspace), workspace.next_draw(buffer),
              records_event);
  send_if_wanted(workspace, buffer);
}

void run_copy(Workspace& workspace, const CopyStep& step, bool records_event) {
  const auto [from, to] = evaluate_copy(step, workspace);
  if (to.count() == 0) return;
  const size_t buffer = step.to.buffer().id;
  Storage& source = workspace.storage(step.from);
  Storage& target = workspace.storage(step.to);
  const size_t size = step.as_bytes ? 1 : target.spec().type.size();
  TaintTracker& taint = workspace.taint();
  if (step.as_bytes) {
    taint.begin();
    taint.read_region(source, step.from.evaluate(workspace));
    taint.assign_region(target, step.to.evaluate(workspace));
  } else {
    taint.copy(source, from, target, to);
  }
  if (step.from.is_computed()) {
    copy_on_host(step.from.read(workspace, from).data, from, target, to, size);
  } else {
    const bool device_wants_it =
        is_on_device(workspace, buffer) || !source.is_on_host(from.span().scaled(size));
    copy_region(workspace, source, from, target, to, size, device_wants_it, records_event);
  }
  send_if_wanted(workspace, buffer);
}

}  // namespace clpipe::core
