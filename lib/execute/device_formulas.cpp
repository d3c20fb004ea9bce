#include "execute/device_formulas.hpp"

#include <algorithm>

namespace clpipe::core {
namespace {

class Site final : public OffloadSite {
 public:
  Site(Workspace& workspace, Storage& target, bool writes)
      : workspace_(workspace), target_(target), writes_(writes) {}

  Context& context() override { return workspace_; }
  Queue& queue() override { return workspace_.queues().current(); }
  Buffer* input(BufferRef buffer) override { return lend(workspace_.storage(buffer), false); }
  Buffer& target() override { return *lend(target_, writes_); }

  /// Runs the Offloader's call, whose commands bypass Queues, and leaves nothing of it in flight.
  template <class Call>
  bool settle(Call call) {
    const bool settled = call();
    if (has_lent_) workspace_.queues().finish();
    return settled;
  }

  bool has_lent_target() const { return has_lent_target_; }

 private:
  Buffer* lend(Storage& storage, bool writes) {
    if (storage.spec().image || storage.size() == 0) return nullptr;
    storage.send();
    const Touch touches[] = {storage.touch(storage.all(), writes)};
    workspace_.queues().submit({Submission::Sort::mapping}, touches, [](Queue&, Token*) {});
    has_lent_ = true;
    has_lent_target_ = has_lent_target_ || &storage == &target_;
    return storage.argument(storage.all()).buffer;
  }

  Workspace& workspace_;
  Storage& target_;
  bool writes_;
  bool has_lent_ = false;
  bool has_lent_target_ = false;
};

bool is_suitable(Workspace& workspace, BufferRef buffer, const Data& data, const Region& region) {
  const RunOptions& options = workspace.options();
  const auto is_tainted = [&](BufferRef read) { return workspace.taint().watches(read); };
  return !options.host_checks && !options.sanitize && std::ranges::none_of(data.uses().buffers, is_tainted) &&
         data.formula() != nullptr && region.count() > 0 && region.is_contiguous() &&
         workspace.plan().memory[buffer.id].on_device && !workspace.storage(buffer).spec().image;
}

}  // namespace

bool offload_fill(Workspace& workspace, size_t buffer, const Data& data, const Region& region,
                  uint64_t draw) {
  // A uniform value is a pattern, which needs no kernel.
  if (!is_suitable(workspace, {buffer}, data, region) || data.formula()->is_uniform()) return false;
  Storage& storage = workspace.storage({buffer});
  const Type& type = storage.spec().type;
  Site site(workspace, storage, true);
  const bool filled = site.settle([&] {
    return workspace.runtime().offloader().fill({*data.formula(), type, region.span(), draw}, site);
  });
  if (site.has_lent_target()) storage.note_device_use(region.span().scaled(type.size()), true);
  return filled;
}

bool offload_check(Workspace& workspace, const CheckStep::Equals& check, const Region& region,
                   const Tolerance& tolerance) {
  const BufferSymbol& buffer = check.region.buffer();
  if (tolerance.norm || check.region.is_computed()) return false;
  if (!is_suitable(workspace, {buffer.id, check.region.is_initial()}, check.expected, region)) return false;
  Site site(workspace, workspace.storage(check.region), false);
  return site.settle([&] {
    return workspace.runtime().offloader().all_match({*check.expected.formula(), buffer.type, region.span()},
                                                     tolerance, site);
  });
}

}  // namespace clpipe::core
