#include "program/cuda_prelude.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "data/type.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

/// What nvcc's own includes give every file, and the names that a pipeline's types and constants use.
constexpr std::string_view cuda_preamble = R"(typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401
)";

/// The toolkit's `<cuda/std/cfloat>` is empty under NVRTC.
constexpr std::string_view float_limits = R"(#pragma once
#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_EPSILON 0x1p-23f
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
)";

bool exists_in_cuda(const Type& type) { return type.width() <= (type.scalar() == Scalar::f16 ? 2 : 4); }

}  // namespace

ProgramSource gather_cuda_source(ProgramSpec spec) {
  spec.language = SourceLanguage::cuda;
  std::string aliases;
  bool uses_half = false;
  for (ProgramSpec::Substitution& macro : spec.substitutions) {
    if (!macro.text) continue;
    uses_half = uses_half || has_word(*macro.text, "half") || has_word(*macro.text, "half2");
    const std::optional<Type> type = Type::builtin(*macro.text);
    if (macro.sort != ProgramSpec::Substitution::Sort::type || !type || !exists_in_cuda(*type)) continue;
    // A macro would break each template that has a parameter of that name. One that stands for itself does
    // not, and `#ifndef` still sees it.
    aliases += fmt::format("using {} = {};\n", macro.name, *macro.text);
    macro.text = macro.name;
  }
  return ProgramSource(
      spec, UnfoundInclude::wrapped,
      fmt::format("{}{}{}", cuda_preamble, uses_half ? "#include <cuda_fp16.h>\n" : "", aliases));
}

const std::map<std::string, std::string>& library_stand_ins() {
  static const auto headers = [] {
    std::map<std::string, std::string> made;
    const auto from_toolkit = [](std::string_view name) {
      return fmt::format(
          "#include <cuda/std/{}>\nnamespace cuda::std {{}}\nnamespace std {{ using namespace ::cuda::std; "
          "}}\n",
          name);
    };
    for (const std::string name : {"limits", "stddef", "stdint"})
      made[name + ".h"] = fmt::format("#include <cuda/std/c{}>\n", name);
    made["inttypes.h"] = made["stdint.h"];
    made["float.h"] = made["cfloat"] = float_limits;
    for (const char* name : {"climits", "cstddef", "cstdint", "cmath", "array", "complex", "limits", "tuple",
                             "type_traits", "utility"})
      made[name] = from_toolkit(name);
    for (const std::string_view name :
         split("assert.h cassert ctype.h cctype errno.h cerrno math.h memory.h stdarg.h cstdarg stdbool.h "
               "stdio.h cstdio "
               "stdlib.h cstdlib string.h cstring strings.h time.h ctime fcntl.h omp.h unistd.h sys/stat.h "
               "sys/time.h sys/types.h algorithm chrono exception "
               "fstream functional iomanip iostream map memory numeric random set sstream stdexcept string "
               "unordered_map vector "
               "cublas_v2.h cublasLt.h cuda.h cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h cufft.h "
               "cusparse.h device_launch_parameters.h",
               ' ')) {
      made[std::string(name)] = "namespace std {}\n";
    }
    return made;
  }();
  return headers;
}

}  // namespace clpipe::core
