// The source of module.spv, which these commands make:
//   clang-19 -c -target spir64 -cl-std=CL1.2 -O1 -emit-llvm -fno-discard-value-names module.cl -o module.bc
//   llvm-spirv-19 --spirv-max-version=1.2 module.bc -o module.spv
typedef struct {
  float3 pos;
  char tag;
} Body;

__kernel void put(__global int* out) { out[0] = 42; }

__kernel __attribute__((reqd_work_group_size(8, 1, 1))) void every_form(__global const float4* restrict src,
                                                                        __global Body* bodies, Body one,
                                                                        __constant double* table,
                                                                        __local float* scratch, uchar small,
                                                                        __read_only image2d_t picture,
                                                                        sampler_t how) {
  const size_t at = get_global_id(0);
  scratch[at] = (float)table[at] + small + read_imagef(picture, how, (int2)(0, 0)).x;
  bodies[at].pos = src[at].xyz + one.pos * scratch[0];
}
