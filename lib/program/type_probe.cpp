#include "program/type_probe.hpp"

#include <fmt/core.h>
#include "base/log.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "base/wire.hpp"
#include "program/compile.hpp"
#include "source/build_log.hpp"

namespace clpipe::core {
namespace {

// The probe's `clpipe_code(T)` is 0, or names a scalar or vector that T is, or is an array of. Two bits
// above that say whether T is an array, and whether its scalar is atomic.
constexpr uint64_t codes_per_scalar = 32;
constexpr uint64_t array_code = 1024;
constexpr uint64_t atomic_code = 2048;

uint64_t code_of(const Type& type) {
  return static_cast<uint64_t>(type.scalar()) * codes_per_scalar + type.width();
}

std::optional<Type> type_of_code(std::optional<uint64_t> answer) {
  const uint64_t code = answer.value_or(0) % array_code;
  if (code == 0) return std::nullopt;
  return Type(static_cast<Scalar>(code / codes_per_scalar), code % codes_per_scalar);
}

/// `clpipe_code_of_atomics`, for the atomic types that this compiler has: naming another would be an error.
std::string atomic_macros() {
  const std::string has_32 = "(__OPENCL_C_VERSION__ >= 200 || defined(__OPENCL_CPP_VERSION__))";
  const std::string has_64 =
      has_32 + " && defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)";
  const std::pair<Scalar, std::string> atomics[] = {
      {Scalar::i32, has_32},
      {Scalar::u32, has_32},
      {Scalar::f32, has_32},
      {Scalar::i64, has_64},
      {Scalar::u64, has_64},
      {Scalar::f64, has_64 + " && defined(cl_khr_fp64)"},
      {Scalar::f16, has_32 + " && defined(cl_ext_float_atomics) && defined(cl_khr_fp16)"}};
  std::string text = "#if " + has_64 +
                     "\n#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
                     "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n#endif\n";
  std::string all = "0";
  for (const auto& [scalar, condition] : atomics) {
    text += fmt::format(
        "#if {0}\n#undef atomic_{1}\n#define clpipe_atomic_{1}(T) clpipe_is(T, atomic_{1}, {2})\n"
        "#else\n#define clpipe_atomic_{1}(T) 0\n#endif\n",
        condition, name_of(scalar), code_of(scalar) + atomic_code);
    all += fmt::format(" + clpipe_atomic_{}(T)", name_of(scalar));
  }
  return text + fmt::format("#define clpipe_code_of_atomics(T) ({})\n", all);
}

/// `clpipe_code`, and a macro for each scalar that it is made of.
std::string probe_macros(const GatheredSource& source) {
  std::string text = fmt::format(
      "#define clpipe_is(T, U, code) (__builtin_types_compatible_p(T, U) ? code : "
      "__builtin_types_compatible_p(T, U[]) ? code + {} : 0)\n",
      array_code);
  std::string all = fmt::format("clpipe_is(T, signed char, {}) + clpipe_is(T, bool, {})", code_of(Scalar::i8),
                                code_of(Scalar::u8));
  for (size_t k = 0; k <= static_cast<size_t>(Scalar::f64); ++k) {
    const auto scalar = static_cast<Scalar>(k);
    std::string sum = "0";
    for (const size_t width : {1, 2, 3, 4, 8, 16}) {
      const Type type(scalar, width);
      if (source.macros.contains(type.name())) text += fmt::format("#undef {}\n", type.name());
      sum += fmt::format(" + clpipe_is(T, {}, {})", type.name(), code_of(type));
    }
    const std::string macro = fmt::format("#define clpipe_code_{}(T) ", k);
    all += fmt::format(" + clpipe_code_{}(T)", k);
    if (scalar != Scalar::f16 && scalar != Scalar::f64) {
      text += fmt::format("{}({})\n", macro, sum);
      continue;
    }
    // Without its extension, `half` can still be pointed to.
    const std::string without =
        scalar == Scalar::f16
            ? fmt::format("(__builtin_types_compatible_p(T, half) ? {} : 0)", code_of(scalar))
            : "0";
    text +=
        fmt::format("#ifdef {0}\n#pragma OPENCL EXTENSION {0} : enable\n{1}({2})\n#else\n{1}{3}\n#endif\n",
                    scalar == Scalar::f16 ? "cl_khr_fp16" : "cl_khr_fp64", macro, sum, without);
  }
  return text + atomic_macros() +
         fmt::format("#define clpipe_code(T) (({}) | clpipe_code_of_atomics(T))\n", all);
}

/// A name such as `int32` is built in to a pipeline, but in a kernel it is the user's own typedef.
std::optional<Type> type_in_kernel(std::string_view name) {
  const std::optional<Type> type = Type::builtin(name);
  const bool is_keywords = name.find(' ') != std::string_view::npos || name == "unsigned";
  return type && (is_keywords || type->name() == name) ? type : std::nullopt;
}

/// By the rank of the memory that they take: a plain image, and the other kind of that rank.
constexpr std::array<std::array<std::string_view, 2>, 3> image_types = {
    {{"image1d_t", "image1d_buffer_t"}, {"image2d_t", "image1d_array_t"}, {"image3d_t", "image2d_array_t"}}};

void set_image_type(Parameter& parameter, size_t rank, bool is_plain) {
  using enum Parameter::ImageKind;
  parameter.image_rank = rank;
  parameter.image_kind = is_plain ? plain : rank == 1 ? of_buffer : layers;
}

/// False if only the compiler can tell.
bool resolve_by_name(Parameter& parameter) {
  const std::string& name = parameter.type_name;
  if (parameter.form == Parameter::Form::image) {
    for (const size_t rank : {1, 2, 3}) {
      const auto& [plain, other] = image_types[rank - 1];
      if (name == plain || name == other) set_image_type(parameter, rank, name == plain);
    }
    const bool is_other_kind = name.starts_with("image1d_") || name.starts_with("image2d_");
    return parameter.image_rank != 0 || (is_other_kind && name.ends_with("_t"));
  }
  if (!parameter.type) parameter.type = type_in_kernel(name);
  if (parameter.type) parameter.size = parameter.type->size();
  return parameter.size != 0 || parameter.form == Parameter::Form::sampler || name == "void";
}

constexpr size_t questions_per_type = 3;

std::array<std::string, questions_per_type> questions_about(const Parameter& parameter) {
  const auto is = [&](std::string_view other) {
    return fmt::format("__builtin_types_compatible_p({}, {})", parameter.type_name, other);
  };
  if (parameter.form == Parameter::Form::image) {
    const auto is_image = [&](size_t rank) {
      const std::string access = parameter.access == Access::read ? "__read_only " : "__write_only ";
      const auto& [plain, other] = image_types[rank - 1];
      return fmt::format("{} + 2 * {}", is(access + std::string(plain)), is(access + std::string(other)));
    };
    return {is_image(1), is_image(2), is_image(3)};
  }
  return {fmt::format("clpipe_code({})", parameter.type_name), fmt::format("sizeof({})", parameter.type_name),
          is(parameter.form == Parameter::Form::value ? "sampler_t" : "void")};
}

void apply_answers(Parameter& parameter, std::span<const std::optional<uint64_t>> answers) {
  if (parameter.form == Parameter::Form::image) {
    for (size_t k = 0; k < answers.size(); ++k) {
      if (answers[k].value_or(0) != 0) set_image_type(parameter, k + 1, answers[k] == 1);
    }
  } else if (answers[2] != 1) {
    parameter.type = type_of_code(answers[0]);
    parameter.is_atomic = (answers[0].value_or(0) & atomic_code) != 0;
    parameter.size = parameter.type ? parameter.type->size() : answers[1].value_or(0);
  } else if (parameter.form == Parameter::Form::value) {
    parameter.form = Parameter::Form::sampler;
  }
}

/// A field of the declared struct, or of one within it.
struct FieldPath {
  const Field* field;
  /// `inner[0].mass`.
  std::string path;
  size_t offset;
};

void list_fields(const Type& type, const std::string& prefix, size_t offset, std::vector<FieldPath>& found) {
  for (const Field& field : type.fields()) {
    found.push_back({&field, prefix + field.name, offset + field.offset});
    list_fields(field.type, prefix + field.name + (field.count ? "[0]." : "."), offset + field.offset, found);
  }
}

std::string field_type_text(const Type& type, std::optional<size_t> count) {
  return type.name() + (count ? fmt::format("[{}]", *count) : "");
}

bool is_byte_array(const Field& field) {
  return field.count && field.type.is_scalar() && field.type.size() == 1;
}

/// What the kernel's field is, if that is not what `field` declares.
std::optional<std::string> other_field_type(const Field& field, uint64_t code, uint64_t size) {
  const bool has_size = size == field.type.size() * field.count.value_or(1);
  const std::optional<Type> type = type_of_code(code);
  if (has_size && is_byte_array(field)) return std::nullopt;
  if (field.type.is_struct() && (!type || (code & atomic_code) != 0))
    return has_size ? std::nullopt : std::optional(counted(size, "byte"));
  if (!type) return "neither a scalar nor a vector";
  if (*type == field.type && has_size) return std::nullopt;
  return field_type_text(*type, (code & array_code) != 0 ? std::optional(size / type->size()) : std::nullopt);
}

}  // namespace

void TypeProbe::resolve(std::vector<Signature>& signatures) const {
  std::map<std::array<std::string, questions_per_type>, std::vector<Parameter*>> unknown;
  for (Signature& signature : signatures) {
    for (Parameter& parameter : signature.parameters) {
      if (!resolve_by_name(parameter)) unknown[questions_about(parameter)].push_back(&parameter);
    }
  }
  std::vector<std::string> questions;
  for (const auto& [asked, parameters] : unknown)
    questions.insert(questions.end(), asked.begin(), asked.end());
  const Answers answers = ask(questions);
  std::span rest(answers);
  for (const auto& [asked, parameters] : unknown) {
    for (Parameter* parameter : parameters) apply_answers(*parameter, rest.first(questions_per_type));
    rest = rest.subspan(questions_per_type);
  }
}

std::optional<std::string> TypeProbe::field_mismatch(const Parameter& parameter, const Type& declared) const {
  const std::string& type_name = parameter.type_name;
  std::vector<FieldPath> fields;
  list_fields(declared, "", 0, fields);
  const auto member = [&](const std::string& path) {
    return fmt::format("__typeof__((({}*)0)->{})", type_name, path);
  };
  std::vector<std::string> questions;
  for (const FieldPath& each : fields) {
    questions.push_back(fmt::format("__builtin_offsetof({}, {})", type_name, each.path));
    questions.push_back(fmt::format("sizeof({})", member(each.path)));
    questions.push_back(fmt::format("clpipe_code({})", member(each.path)));
  }
  const Answers answers = ask(questions);
  bool has_other_names = false;
  for (size_t k = 0; k < fields.size(); ++k) {
    const auto& [field, path, offset] = fields[k];
    const std::optional<uint64_t> real_offset = answers[3 * k];
    has_other_names |= !real_offset && !is_byte_array(*field);
    if (!real_offset) continue;
    uint64_t code = answers[3 * k + 2].value_or(0);
    // One declared extent stands for all those of `float m[4][4]`.
    for (std::string inner = path + "[0]"; code == 0 && field->count && !field->type.is_struct();
         inner += "[0]") {
      const std::optional<uint64_t> inner_code = ask({fmt::format("clpipe_code({})", member(inner))}).front();
      if (!inner_code) break;
      code = *inner_code;
    }
    if (const auto other = other_field_type(*field, code, answers[3 * k + 1].value_or(0))) {
      return fmt::format("field '{}' is {} in the kernel's {}, but {} in the pipeline's {}", path, *other,
                         type_name, field_type_text(field->type, field->count), declared.name());
    }
    if (*real_offset != offset) {
      return fmt::format("field '{}' is at byte {} of the kernel's {}, but at byte {} of the pipeline's {}",
                         path, *real_offset, type_name, offset, declared.name());
    }
  }
  if (!has_other_names || parameter.size != declared.size() || parameter.size > largest_sample)
    return std::nullopt;

  const SampledLayout layout = sample(parameter, "");
  std::optional<std::string> mismatch = layout.mismatch(type_name, declared);
  // A sample shows only a union's first member, while the pipeline may declare any. A struct holds a union if
  // its layout changes when unions become structs.
  if (mismatch && layout != sample(parameter, "#define union struct\n")) return std::nullopt;
  return mismatch;
}

SampledLayout TypeProbe::sample(const Parameter& parameter, const std::string& prelude) const {
  return SampledLayout(cached({"sample", parameter.type_name, prelude}, [&] {
    GatheredSource source = source_;
    source.text.insert(0, prelude);
    const BuildOutcome outcome =
        compile_source(device_, source, sample_kernel(parameter.type_name, parameter.size), " -w");
    return outcome.program ? outcome.program->evaluate("clpipe_probe", parameter.size + 1)
                           : std::vector<uint64_t>();
  }));
}

std::vector<uint64_t> TypeProbe::cached(const std::vector<std::string>& request,
                                        FunctionRef<std::vector<uint64_t>()> compute) const {
  Digest digest;
  digest.add_field(key_);
  for (const std::string& part : request) digest.add_field(part);
  const std::string key = digest.hex();
  if (auto values = try_unpack<std::vector<uint64_t>>(cache_.load(key).value_or("")))
    return std::move(*values);
  std::vector<uint64_t> values = compute();
  cache_.store(key, pack(values));
  return values;
}

TypeProbe::Answers TypeProbe::ask(const std::vector<std::string>& questions) const {
  if (questions.empty()) return {};
  Answers answers;
  for (const uint64_t value : cached(questions, [&] { return run(questions); }))
    answers.push_back(value == 0 ? std::nullopt : std::optional(value - 1));
  return answers;
}

/// Each value plus one, or 0. C has no way to ask whether a field exists, so each question has a line of its
/// own, and those that the compiler objects to are dropped.
std::vector<uint64_t> TypeProbe::run(std::vector<std::string> questions) const {
  const auto lines_in = [](const std::string& text) {
    return static_cast<size_t>(std::ranges::count(text, '\n'));
  };
  const std::string opening =
      fmt::format("#line {} \"<clpipe>\"\n{}", lines_in(source_.text) + 2, probe_macros(source_)) +
      "__kernel void clpipe_probe(__global unsigned long* clpipe_answers) {\n";
  const size_t first_line = lines_in(source_.text) + lines_in(opening) + 1;
  while (true) {
    std::string appendix = opening;
    for (size_t k = 0; k < questions.size(); ++k) {
      appendix +=
          questions[k].empty() ? "\n" : fmt::format("clpipe_answers[{}] = 1 + {};\n", k, questions[k]);
    }
    log_detail("asking the compiler {} about types", counted(questions.size(), "question"));
    // With the user's -Werror, a warning about the probe would stop it.
    const BuildOutcome outcome = compile_source(device_, source_, appendix + "}\n", " -w");
    if (outcome.program) return outcome.program->evaluate("clpipe_probe", questions.size());
    bool dropped = false;
    for (const LogEntry& entry : read_build_log(outcome.log)) {
      const size_t k = entry.line - first_line;
      if (entry.kind != LogEntry::Kind::error || k >= questions.size() || questions[k].empty()) continue;
      questions[k].clear();
      dropped = true;
    }
    if (!dropped) {
      fail_run(source_.where, "the compiler cannot be asked about the kernel's types",
               {std::string(trim(outcome.log))});
    }
  }
}

}  // namespace clpipe::core
