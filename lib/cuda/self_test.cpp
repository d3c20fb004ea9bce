#include "cuda/self_test.hpp"

#include "cuda/cuda_kernel.hpp"
#include "cuda/cuda_memory.hpp"
#include "cuda/cuda_program.hpp"

#include <array>
#include <memory>

namespace clpipe::core {
namespace {

/// Each item stores a row of what it sees: seven numbers for each dimension, and then four more.
constexpr const char* self_test_source = R"(
typedef struct { char tag; long value; } Extra;
__constant long own_table[2] = {11, 13};
__attribute__((noinline)) void describe(__global long* row, uint d) {
  row[0] = get_global_id(d);
  row[1] = get_global_offset(d);
  row[2] = get_global_size(d);
  row[3] = get_group_id(d);
  row[4] = get_num_groups(d);
  row[5] = get_local_id(d);
  row[6] = get_local_size(d);
}
__kernel void clpipe_self_test(__global long* rows, __local char* first, __local long* second,
                               __constant long* table, Extra extra) {
  __local long own;
  size_t item = 0;
  for (int d = 2; d >= 0; --d) item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
  if (item >= 4 * 6 * 5) return;
  __global long* row = rows + 25 * item;
  if (get_local_id(0) + get_local_id(1) == 0) { own = 100; *first = 20; *second = 3; }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint d = 0; d < 3; ++d) describe(row + 7 * d, d);
  row[21] = get_work_dim();
  row[22] = own + *first + *second;
  row[23] = (item % 2 ? table : own_table)[1];
  row[24] = extra.tag + extra.value;
}
)";

constexpr LaunchSize self_test_size{3, {4, 6, 5}, {2, 2, 1}, {3, 7, 9}};

std::vector<uint64_t> expected_rows() {
  const auto& [rank, global, local, offset] = self_test_size;
  std::vector<uint64_t> rows;
  for (size_t item = 0; item < global[0] * global[1] * global[2]; ++item) {
    for (size_t d = 0, rest = item; d < rank; rest /= global[d++]) {
      const size_t id = rest % global[d];
      rows.insert(rows.end(), {id + offset[d], offset[d], global[d], id / local[d], global[d] / local[d],
                               id % local[d], local[d]});
    }
    rows.insert(rows.end(), {rank, 123, item % 2 == 1 ? 17U : 13U, 42});
  }
  return rows;
}

}  // namespace

bool passes_self_test(CudaContext& context, const DeviceInfo& device, Device& opencl) {
  const BuildOutcome built = opencl.build(ProgramForm::source, self_test_source, "");
  if (!built.program) return false;
  const std::unique_ptr<Kernel> kernel =
      load_opencl_ptx(context, device, built.program->binary(), nullptr)->make_kernel("clpipe_self_test");
  const std::vector<uint64_t> expected = expected_rows();
  std::vector<uint64_t> rows(expected.size());
  const size_t bytes = rows.size() * sizeof(uint64_t);
  constexpr std::array<int64_t, 2> table_values = {0, 17};
  CudaBuffer out(context, bytes);
  CudaBuffer table(context, sizeof table_values);

  const size_t lane = context.add_lane();
  const CudaContext::Current current(context);
  CLPIPE_CUDA(cuMemcpyHtoDAsync, out.address, rows.data(), bytes, context.stream(lane));
  CLPIPE_CUDA(cuMemcpyHtoDAsync, table.address, table_values.data(), sizeof table_values,
              context.stream(lane));
  const Launch launch{kernel.get(),
                      self_test_size,
                      {Launch::Memory(&out), Launch::Local{1}, Launch::Local{sizeof(int64_t)},
                       Launch::Memory(&table), Launch::value_of(std::array<int64_t, 2>{2, 40})}};
  // Parts of two groups show that a launch can be split.
  static_cast<CudaKernel&>(*kernel).submit(launch, lane, 2);
  CLPIPE_CUDA(cuMemcpyDtoHAsync, rows.data(), out.address, bytes, context.stream(lane));
  CLPIPE_CUDA(cuStreamSynchronize, context.stream(lane));
  return rows == expected;
}

}  // namespace clpipe::core
