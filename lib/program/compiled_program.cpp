#include "program/compiled_program.hpp"

#include <fmt/core.h>
#include "base/log.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <optional>
#include <random>
#include <string_view>
#include <utility>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "device/features.hpp"
#include "program/build_log.hpp"
#include "program/c_text.hpp"
#include "program/compile.hpp"
#include "program/spirv.hpp"

namespace clpipe::core {
namespace {

/// Where a binary means compiling every kernel, a program with more than these gets one only when it is seen
/// a second time: one that is built once would pay for kernels that it never runs.
constexpr size_t most_kernels_for_first_binary = 16;

bool can_be_cached(const Device& device, const ProgramSource& source) {
  // The identity holds variables such as POCL_EXTRA_BUILD_FLAGS, whose options can name a header.
  const std::string& identity = device.compiler().identity;
  if (identity.find("-include") != std::string::npos || identity.find("-imacros") != std::string::npos)
    return false;
  return source.gathered().is_complete && !source.mentions("__DATE__") && !source.mentions("__TIME__");
}

bool seems_to_have_variables(const GatheredSource& source) {
  const auto declares = [](const auto& part) { return declares_lasting_variable(part.unit.code()); };
  return std::ranges::any_of(source.pieces, declares) || std::ranges::any_of(source.headers, declares);
}

/// Some drivers compile OpenCL C 2 though they do not claim to, and cannot be asked about its variables.
/// PoCL 3.1 also gives the same ones to every program that has the same text.
bool has_unreported_variables(const DeviceInfo& device, const GatheredSource& source) {
  const bool asks_for_them = source.options.find("-cl-std=CL2") != std::string::npos ||
                             source.options.find("-cl-std=CLC++") != std::string::npos;
  return asks_for_them && !has_program_variables(device) && seems_to_have_variables(source);
}

/// Intel's CPU runtime counts `__constant` data as variables. OpenCL C 1.2 allows no other kind, so a source
/// that builds as 1.2 has none, even behind a macro.
bool has_only_constants(Device& device, const GatheredSource& source) {
  constexpr std::string_view only_as_1_2 = "\n#if __OPENCL_C_VERSION__ != 120\n#error\n#endif\n";
  return !seems_to_have_variables(source) &&
         compile_source(device, source, only_as_1_2, " -cl-std=CL1.2").program;
}

std::string cache_key(const Device& device, const GatheredSource& source) {
  Digest digest;
  digest.add_field(CLPIPE_VERSION);
  digest.add_field(record_format);
  digest.add_field(device.compiler().identity);
  digest.add_field(source.options);
  digest.add_field(source.module ? *source.module : source.text);
  for (const GatheredSource::Header& header : source.headers) digest.add_field(header.copy_text);
  return digest.hex();
}

/// PoCL renames whatever is named like a built-in function.
void restore_name(std::string& name, const ProgramSource& source) {
  constexpr std::string_view prefix = "_cl_";
  if (!name.starts_with(prefix) || source.gathered().module) return;
  if (!source.gathered().is_complete || !source.mentions(name)) name.erase(0, prefix.size());
}

/// Where each word that is followed by `(` first stands, counted through the headers and then the pieces.
std::map<std::string_view, size_t> function_order(const GatheredSource& source,
                                                  const std::vector<Signature>& wanted) {
  std::map<std::string_view, size_t> order;
  for (const Signature& signature : wanted) order[signature.name] = std::numeric_limits<size_t>::max();
  size_t count = 0;
  const auto scan = [&](std::string_view code) {
    for (size_t open = code.find('('); open != std::string_view::npos; open = code.find('(', open + 1)) {
      const size_t end = open == 0 ? 0 : code.find_last_not_of(" \t\r\n", open - 1) + 1;
      size_t start = end;
      while (start > 0 && is_word_character(code[start - 1])) --start;
      const auto found = order.find(code.substr(start, end - start));
      if (found != order.end()) found->second = std::min(found->second, count++);
    }
  };
  for (const GatheredSource::Header& header : source.headers) scan(header.unit.code());
  for (const GatheredSource::Piece& piece : source.pieces) scan(piece.unit.code());
  return order;
}

}  // namespace

CompiledProgram::CompiledProgram(Device& device, ProgramSource source, const DiskCache& cache)
    : source_(std::move(source)),
      cache_(can_be_cached(device, source_) ? cache : DiskCache({}, {})),
      key_(cache_key(device, source_.gathered())),
      probe_(device, source_.gathered(), cache_, key_) {
  ProgramRecord record = load_or_compile(device);

  warnings_ = build_warnings(source_.gathered(), record.log);
  std::ranges::copy(source_.gathered().warnings, std::back_inserter(warnings_));
  adopt(std::move(record.signatures));
}

ProgramRecord CompiledProgram::load_or_compile(Device& device) {
  std::optional<ProgramRecord> cached = decode_record(cache_.load(key_).value_or(""));
  if (cached && !cached->binary.empty()) {
    program_ = device.build(ProgramForm::binary, cached->binary, source_.gathered().options).program;
    log_detail("program {}: {}", key_,
               program_ ? "loaded from the cache" : "the driver refuses its cached binary");
    if (program_) return std::move(*cached);
  }
  ProgramRecord record = compile(device);
  // PoCL 7 loses the initial values of program-scope variables in a binary.
  if (!keeps_state_ && cache_.can_store()) {
    const bool can_wait =
        device.compiler().binaries_are_slow && record.signatures.size() > most_kernels_for_first_binary;
    if (cached || !can_wait) record.binary = program_->binary();
    cache_.store(key_, encode_record(record));
  }
  return record;
}

ProgramRecord CompiledProgram::compile(Device& device) {
  const GatheredSource& source = source_.gathered();
  if (source.module && !device.info().takes_spirv) {
    fail_run(source.where,
             fmt::format("device '{}' does not take SPIR-V; give the kernel's source, or choose "
                         "another device with -d",
                         device.info().name));
  }
  const bool must_be_unique = has_unreported_variables(device.info(), source);
  BuildOutcome outcome = compile_source(
      device, source,
      must_be_unique ? fmt::format("typedef int clpipe_build_{};\n", std::random_device()()) : "");
  if (!outcome.program) throw Error(Fault::input, build_error(source, outcome.log, outcome.bad_options));
  program_ = std::move(outcome.program);
  was_compiled_ = true;
  if (source.module) {
    SpirvModule module = read_spirv(*source.module, {}, source.where);
    keeps_state_ = module.has_variables;
    return {.signatures = std::move(module.signatures)};
  }
  keeps_state_ = must_be_unique || (program_->has_variables() && !has_only_constants(device, source));
  ProgramRecord record{program_->signatures(), std::move(outcome.log)};
  probe_.resolve(record.signatures);
  return record;
}

void CompiledProgram::adopt(std::vector<Signature> signatures) {
  for (Signature& signature : signatures) {
    std::string compilers_name = signature.name;
    restore_name(signature.name, source_);
    compilers_names_[signature.name] = std::move(compilers_name);
    for (Parameter& parameter : signature.parameters) restore_name(parameter.name, source_);
  }
  const auto order = function_order(source_.gathered(), signatures);
  signatures_ = signatures;
  std::ranges::stable_sort(signatures_, {}, [&](const Signature& each) { return order.at(each.name); });
}

std::unique_ptr<Kernel> CompiledProgram::make_kernel(const Signature& signature) {
  return program_->make_kernel(compilers_names_.at(signature.name));
}

std::optional<std::string> CompiledProgram::struct_mismatch(const Parameter& parameter,
                                                            const Type& declared) {
  for (const Comparison& known : comparisons_) {
    if (known.type_name == parameter.type_name && known.declared == declared &&
        known.declared.name() == declared.name()) {
      return known.mismatch;
    }
  }
  std::optional<std::string> mismatch;
  // A module has no names for its fields.
  const bool has_fields = !source_.gathered().module && !parameter.type;
  if (has_fields) mismatch = probe_.field_mismatch(parameter, declared);
  if (parameter.size != declared.size()) {
    mismatch = fmt::format("the kernel's {} has {}, but the pipeline's {} has {}{}", parameter.type_name,
                           counted(parameter.size, "byte"), declared.name(), declared.size(),
                           mismatch ? "; " + *mismatch : "");
  }
  if (has_fields) comparisons_.push_back({parameter.type_name, declared, mismatch});
  return mismatch;
}

}  // namespace clpipe::core
