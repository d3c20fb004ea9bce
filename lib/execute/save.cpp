#include "execute/save.hpp"

#include <algorithm>
#include <span>
#include <system_error>
#include <vector>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "bind/step_values.hpp"
#include "data/elements.hpp"
#include "formats/npz_writer.hpp"

namespace clpipe::core {
namespace {

/// `write` gives the file its contents, and returns their digest.
WrittenFile write_whole(Workspace& workspace, const std::filesystem::path& path, bool stage,
                        FunctionRef<std::string(AtomicFile&)> write) {
  if (std::error_code missing;
      std::filesystem::equivalent(path, workspace.declarations().chosen().pipeline->path, missing)) {
    fail_input({}, "this would replace the pipeline itself; give the file another name");
  }
  AtomicFile file(path);
  WrittenFile written{real_path(path), write(file)};
  if (stage) {
    written.staged = file.stage().string();
  } else {
    file.commit();
  }
  return written;
}

}  // namespace

void give_elements(Workspace& workspace, const RegionFormula& source, const Region& region, ChunkSink sink) {
  Storage& storage = workspace.storage(source);
  const size_t size = storage.spec().type.size();
  const Range bytes = region.span().scaled(size);
  if (region.count() == 0) return;
  storage.distrust_host_copy();
  if (region.is_contiguous() && !source.is_computed() && !storage.is_shared() && !storage.spec().image &&
      !storage.is_on_host(bytes)) {
    storage.send();
    storage.stream_out(bytes, [&](size_t, std::span<const std::byte> chunk) { sink(chunk); });
    return;
  }
  const HostView view = source.read(workspace, region);
  if (region.is_contiguous()) {
    sink({view.data + bytes.begin, bytes.size()});
    return;
  }
  std::vector<std::byte> packed;
  for (size_t begin = 0; begin < region.count(); begin += share_length(size)) {
    const Range share{begin, std::min(region.count(), begin + share_length(size))};
    packed.resize(share.size() * size);
    gather(view.data, region, share, size, packed.data());
    sink(packed);
  }
}

std::vector<std::byte> packed_elements(const RegionFormula& formula, const Region& region, Context& context) {
  const size_t size = formula.buffer().type.size();
  std::vector<std::byte> packed(region.count() * size);
  if (!packed.empty())
    gather(formula.read(context, region).data, region, {0, region.count()}, size, packed.data());
  return packed;
}

WrittenFile write_array(Workspace& workspace, const Type& type, const Shape& shape,
                        FunctionRef<void(ChunkSink)> elements, const std::filesystem::path& path,
                        FileFormat format, bool stage) {
  return write_whole(workspace, path, stage, [&](AtomicFile& file) {
    Digest digest;
    encode_data_file(path, format, type, shape.rank == 0 ? Shape{1} : shape, elements,
                     [&](std::span<const std::byte> bytes) {
                       digest.add(bytes);
                       file.append(bytes);
                     });
    return digest.hex();
  });
}

WrittenFile write_saved(Workspace& workspace, const SaveStep& save, const std::filesystem::path& path,
                        bool stage) {
  const FileFormat format = format_to_save(save, path);
  if (save.region) {
    const Region region = save.region->evaluate(workspace);
    const auto elements = [&](ChunkSink sink) { give_elements(workspace, *save.region, region, sink); };
    return write_array(workspace, save.region->buffer().type, region.shape, elements, path, format, stage);
  }
  std::vector<NamedArray> arrays;
  for (const SaveStep::Item& item : save.arrays)
    arrays.push_back({item.name, item.array.evaluate(workspace)});
  return write_whole(workspace, path, stage, [&](AtomicFile& file) { return write_npz(arrays, file); });
}

}  // namespace clpipe::core
