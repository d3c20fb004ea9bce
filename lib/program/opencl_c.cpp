// OpenCL C and SPIR-V, which the device's own driver compiles.

#include <fmt/core.h>
#include "base/log.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "device/features.hpp"
#include "program/compile.hpp"
#include "program/language.hpp"
#include "program/record.hpp"
#include "program/spirv.hpp"
#include "program/type_probe.hpp"
#include "source/build_log.hpp"
#include "source/c_text.hpp"
#include "source/options.hpp"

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
  if (source.gathered().hidden_files_digest) return identity.find("-I") == std::string::npos;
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
  digest.add_field(source.hidden_files_digest.value_or(""));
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

class CompiledProgram final : public BuiltProgram {
 public:
  CompiledProgram(Device& device, ProgramSource source, const DiskCache& cache);

  const ProgramSource& source() const override { return source_; }
  const std::vector<Diagnostic>& warnings() const override { return warnings_; }
  bool was_compiled() const override { return was_compiled_; }
  const std::vector<Signature>& signatures() const override { return signatures_; }
  std::unique_ptr<Kernel> make_kernel(const Signature& signature) override;
  std::optional<std::string> struct_mismatch(const Parameter& parameter, const Type& declared) override;
  bool keeps_state() const override { return keeps_state_; }
  std::shared_ptr<BuiltProgram> fresh_copy() const override {
    return std::make_shared<CompiledProgram>(device_, source_, cache_);
  }

 private:
  struct Comparison {
    std::string type_name;
    Type declared;
    std::optional<std::string> mismatch;
  };

  ProgramRecord load_or_compile(Device& device);
  ProgramRecord compile(Device& device);
  void adopt(std::vector<Signature> signatures);

  Device& device_;
  ProgramSource source_;
  DiskCache cache_;
  std::string key_;
  TypeProbe probe_;
  std::unique_ptr<Program> program_;
  bool was_compiled_ = false;
  bool keeps_state_ = false;
  std::vector<Diagnostic> warnings_;
  std::vector<Signature> signatures_;
  /// By the name that the source spells.
  std::map<std::string, std::string> compilers_names_;
  std::vector<Comparison> comparisons_;
};

CompiledProgram::CompiledProgram(Device& device, ProgramSource source, const DiskCache& cache)
    : device_(device),
      source_(std::move(source)),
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
  if (source.module && device.info().backend == Backend::cuda)
    fail_unsupported(source.where, "SPIR-V cannot run on CUDA");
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
  if (parameter.size != declared.size()) mismatch = size_mismatch(parameter, declared, mismatch);
  if (has_fields) comparisons_.push_back({parameter.type_name, declared, mismatch});
  return mismatch;
}

class OpenClC final : public Language {
 public:
  ProgramSource gather(const ProgramSpec& spec) const override { return ProgramSource(spec); }

  /// Only the preprocessor knows whether an include that clpipe cannot find is reached. If the source builds
  /// with each such include refused, none is, and the program can be cached.
  std::shared_ptr<BuiltProgram> build(const ProgramSpec& spec, Device& device,
                                      const DiskCache& cache) const override {
    const ProgramSource source(spec);
    try {
      return std::make_shared<CompiledProgram>(device, source, cache);
    } catch (const Error& error) {
      if (error.fault() != Fault::input || !source.gathered().has_unfound_include) throw;
    }
    return std::make_shared<CompiledProgram>(device, ProgramSource(spec, UnfoundInclude::left_to_driver),
                                             cache);
  }
};

class Spirv final : public Language {
 public:
  ProgramSource gather(const ProgramSpec& spec) const override {
    const ProgramSpec::Piece& piece = spec.pieces.front();
    GatheredSource module{.options = read_options(spec).for_driver,
                          .module = read_file(piece.path, largest_source, piece.where),
                          .where = piece.where,
                          .options_where = spec.options_where};
    module.text = fmt::format("// the SPIR-V module {}, of {}\n", c_string_literal(piece.path.native()),
                              byte_size(module.module->size()));
    if (read_spirv(*module.module, piece.path, piece.where).prints) module.other_words = "printf";
    return ProgramSource(std::move(module));
  }

  std::shared_ptr<BuiltProgram> build(const ProgramSpec& spec, Device& device,
                                      const DiskCache& cache) const override {
    return std::make_shared<CompiledProgram>(device, gather(spec), cache);
  }
};

}  // namespace

const Language& opencl_c_language() {
  static const OpenClC language;
  return language;
}

const Language& spirv_language() {
  static const Spirv language;
  return language;
}

}  // namespace clpipe::core
