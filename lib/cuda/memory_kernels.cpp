#include "cuda/memory_kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "base/checked.hpp"
#include "base/clock.hpp"
#include "base/diagnostic.hpp"
#include "cuda/cuda_memory.hpp"
#include "data/elements.hpp"

namespace clpipe::core {
namespace {

constexpr std::array<size_t, 3> unit_sizes = {16, 4, 1};
constexpr uint32_t threads_per_block = 256;
constexpr size_t pattern_bytes = 128;

// These are PTX, so that they need no toolkit. {0} is the size of a unit, {1} its type, and {2} the registers
// that hold one. Each thread starts at its own byte `%at` of a row, and steps by the size of the grid.
constexpr const char* own_place = R"(
  .reg .pred %past; .reg .b32 %r<4>, %v<4>; .reg .b64 %at, %first, %step, %bytes, %to, %from, %place, %row, %rows, %pitch;
  mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x; mov.u32 %r3, %nctaid.x;
  mad.lo.u32 %r0, %r0, %r1, %r2; mul.wide.u32 %first, %r0, {0};
  mul.lo.u32 %r3, %r3, %r1; mul.wide.u32 %step, %r3, {0};
  ld.param.u64 %to, [to]; ld.param.u64 %bytes, [bytes];
)";

/// The step is a multiple of the pattern's size, so a thread always stores the same unit.
constexpr const char* fill_ptx = R"(
.visible .entry clpipe_fill_{0}(.param .u64 to, .param .u64 bytes, .param .align 16 .b8 pattern[128]) {{{3}
  mov.u64 %place, pattern; and.b64 %at, %first, 127; add.u64 %place, %place, %at;
  ld.param{1} {2}, [%place];
  mov.u64 %at, %first;
NEXT:
  setp.ge.u64 %past, %at, %bytes; @%past ret;
  add.u64 %place, %to, %at; st.global{1} [%place], {2};
  add.u64 %at, %at, %step; bra NEXT;
}})";

constexpr const char* copy_ptx = R"(
.visible .entry clpipe_copy_{0}(.param .u64 to, .param .u64 bytes, .param .u64 from, .param .u64 rows,
                                .param .u64 to_pitch, .param .u64 from_pitch) {{{3}
  ld.param.u64 %from, [from]; ld.param.u64 %rows, [rows];
  mov.u32 %r0, %ctaid.y; mov.u32 %r1, %ntid.y; mov.u32 %r2, %tid.y; mov.u32 %r3, %nctaid.y;
  mad.lo.u32 %r0, %r0, %r1, %r2; cvt.u64.u32 %row, %r0; mul.lo.u32 %r3, %r3, %r1;
ROW:
  setp.ge.u64 %past, %row, %rows; @%past ret;
  mov.u64 %at, %first;
NEXT:
  setp.ge.u64 %past, %at, %bytes; @%past bra END;
  ld.param.u64 %pitch, [from_pitch]; mad.lo.u64 %place, %row, %pitch, %from; add.u64 %place, %place, %at;
  ld.global{1} {2}, [%place];
  ld.param.u64 %pitch, [to_pitch]; mad.lo.u64 %place, %row, %pitch, %to; add.u64 %place, %place, %at;
  st.global{1} [%place], {2};
  add.u64 %at, %at, %step; bra NEXT;
END:
  cvt.u64.u32 %place, %r3; add.u64 %row, %row, %place; bra ROW;
}})";

constexpr const char* fetch_ptx = R"(
.visible .entry clpipe_fetch(.param .u64 to, .param .u64 from) {
  .reg .b16 %word; .reg .b32 %thread; .reg .b64 %to, %from;
  mov.u32 %thread, %tid.x; ld.param.u64 %to, [to]; ld.param.u64 %from, [from];
  mad.wide.u32 %from, %thread, 1, %from; ld.global.u8 %word, [%from]; or.b16 %word, %word, 256;
  mad.wide.u32 %to, %thread, 2, %to; st.volatile.global.u16 [%to], %word;
})";

std::string memory_ptx() {
  std::string text = ".version 7.0\n.target sm_50\n.address_size 64\n";
  for (const size_t unit : unit_sizes) {
    for (const char* kernel : {fill_ptx, copy_ptx}) {
      text += fmt::format(fmt::runtime(kernel), unit,
                          unit == 16  ? ".v4.u32"
                          : unit == 4 ? ".u32"
                                      : ".u8",
                          unit == 16 ? "{%v0, %v1, %v2, %v3}" : "%v0",
                          fmt::format(fmt::runtime(own_place), unit));
    }
  }
  return text + fetch_ptx;
}

/// The place in `unit_sizes` of the largest that divides `bits`, which are several numbers ORed together.
size_t unit_for(uint64_t bits) { return bits % unit_sizes[0] == 0 ? 0 : bits % unit_sizes[1] == 0 ? 1 : 2; }

uint32_t blocks_for(size_t items, size_t per_block) {
  return static_cast<uint32_t>(std::min<size_t>(ceil_div(items, per_block), CudaKernel::most_blocks));
}

}  // namespace

MemoryKernels::MemoryKernels(CudaContext& context)
    : context_(context), mailbox_(allocate_pinned(context, largest_fetch * sizeof(uint16_t))) {
  std::string log;
  module_ = CudaModule::load(context, memory_ptx(), log);
  if (!module_) fail_run({}, "NVIDIA's driver cannot compile clpipe's own kernels", {log});
  for (size_t k = 0; k < unit_sizes.size(); ++k) {
    fills_[k] = module_->function(fmt::format("clpipe_fill_{}", unit_sizes[k]));
    copies_[k] = module_->function(fmt::format("clpipe_copy_{}", unit_sizes[k]));
  }
  fetch_ = module_->function("clpipe_fetch");
}

void MemoryKernels::fill(size_t lane, CUdeviceptr to, size_t bytes, std::span<const std::byte> pattern) {
  if (bytes == 0) return;
  std::array<std::byte, pattern_bytes> repeated;
  tile(pattern, repeated);
  const size_t unit = unit_for(to | bytes);
  const CudaGeometry geometry{{blocks_for(bytes / unit_sizes[unit], threads_per_block), 1, 1},
                              {threads_per_block, 1, 1}};
  NodeWriter(context_.replayer().next_node(), fills_[unit], geometry).add(to).add(bytes).add(repeated);
  context_.replayer().submit(lane);
}

void MemoryKernels::copy(size_t lane, CUdeviceptr from, CUdeviceptr to, const CopyShape& shape) {
  if (shape.bytes == 0 || shape.rows == 0) return;
  from += shape.from_offset;
  to += shape.to_offset;
  const size_t unit = unit_for(from | to | shape.bytes | shape.from_pitch | shape.to_pitch);
  const size_t units = shape.bytes / unit_sizes[unit];
  const auto width = static_cast<uint32_t>(std::min<size_t>(std::bit_ceil(units), threads_per_block));
  const uint32_t height = threads_per_block / width;
  const CudaGeometry geometry{{blocks_for(units, width), blocks_for(shape.rows, height), 1},
                              {width, height, 1}};
  NodeWriter(context_.replayer().next_node(), copies_[unit], geometry)
      .add(to)
      .add(shape.bytes)
      .add(from)
      .add(shape.rows)
      .add(shape.to_pitch)
      .add(shape.from_pitch);
  context_.replayer().submit(lane);
}

void MemoryKernels::fetch(size_t lane, CUdeviceptr from, std::span<std::byte> to) {
  constexpr double seconds_to_watch = 200e-6;
  auto* const words = reinterpret_cast<volatile uint16_t*>(mailbox_.get());
  for (size_t k = 0; k < to.size(); ++k) words[k] = 0;
  NodeWriter(context_.replayer().next_node(), fetch_, {.block = {static_cast<uint32_t>(to.size()), 1, 1}})
      .add(reinterpret_cast<uintptr_t>(words))
      .add(from);
  context_.replayer().submit(lane);
  CUstream stream = context_.stream(lane);
  const Stopwatch stopwatch;
  for (size_t k = 0; k < to.size(); ++k) {
    // Only the driver's wait tells of a fault, and lets the host sleep.
    for (bool has_waited = false; words[k] == 0;) {
      if (has_waited)
        throw Error(Fault::driver, {.message = "the GPU finished a read without delivering it"});
      if (stopwatch.seconds() < seconds_to_watch) continue;
      const CudaContext::Current current(context_);
      CLPIPE_CUDA(cuStreamSynchronize, stream);
      has_waited = true;
    }
    to[k] = static_cast<std::byte>(words[k]);
  }
}

}  // namespace clpipe::core
