#include "execute/save.hpp"

#include <algorithm>
#include <span>
#include <system_error>
#include <vector>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "data/elements.hpp"

namespace clpipe::core {
namespace {

void give_chunks(Workspace& workspace, const RegionFormula& source, const Region& region, ChunkSink sink) {
  Storage& storage = workspace.storage(source);
  const size_t size = storage.spec().type.size();
  const Range bytes = region.span().scaled(size);
  if (region.count() == 0) return;
  storage.distrust_host_copy();
  if (region.is_contiguous() && !source.is_sorted() && !storage.is_shared() && !storage.spec().image &&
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

}  // namespace

WrittenFile write_region(Workspace& workspace, const RegionFormula& source, const Region& region,
                         const std::filesystem::path& path, FileFormat format, bool stage) {
  if (std::error_code missing;
      std::filesystem::equivalent(path, workspace.declarations().chosen().pipeline->path, missing)) {
    fail_input({}, "this would replace the pipeline itself; give the file another name");
  }
  AtomicFile file(path);
  Digest digest;
  encode_data_file(
      path, format, source.buffer().type, region.shape.rank == 0 ? Shape{1} : region.shape,
      [&](ChunkSink sink) { give_chunks(workspace, source, region, sink); },
      [&](std::span<const std::byte> bytes) {
        digest.add(bytes);
        file.append(bytes);
      });
  WrittenFile written{real_path(path), digest.hex()};
  if (stage) {
    written.staged = file.stage().string();
  } else {
    file.commit();
  }
  return written;
}

}  // namespace clpipe::core
