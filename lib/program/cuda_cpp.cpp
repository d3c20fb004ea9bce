// CUDA C++, which NVRTC compiles to a cubin for the device.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <span>

#include "base/digest.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/wire.hpp"
#include "program/cuda_prelude.hpp"
#include "program/cuda_record.hpp"
#include "program/language.hpp"
#include "program/struct_sample.hpp"
#include "source/build_log.hpp"

namespace clpipe::core {
namespace {

std::optional<std::string> paired_with(const CudaRecord::NamePairs& pairs, const std::string& name) {
  const auto found = std::ranges::find(pairs, name, &CudaRecord::NamePairs::value_type::first);
  return found == pairs.end() ? std::nullopt : std::optional(found->second);
}

/// Fields of one name must lie at one offset, and all scalars must agree by offset and type.
std::optional<std::string> layout_mismatch(const Parameter& parameter, const Type& declared) {
  SampledLayout layout({});
  std::map<std::string_view, size_t> offsets;
  for (const Slot& slot : parameter.layout) {
    const std::optional<Type> with_sign = Type::builtin(fmt::format("int{}_t", 8 * size_of(slot.scalar)));
    layout.members.push_back({slot.offset, is_real(slot.scalar) ? slot.scalar : with_sign->scalar()});
    offsets[slot.path] = slot.offset;
  }
  for (const Slot& slot : declared.slots()) {
    const auto same = offsets.find(slot.path);
    if (same == offsets.end() || same->second == slot.offset) continue;
    return fmt::format("field '{}' is at byte {} of the kernel's {}, but at byte {} of the pipeline's {}",
                       slot.path.substr(1), same->second, parameter.type_name, slot.offset, declared.name());
  }
  return layout.mismatch(parameter.type_name, declared);
}

class CudaCppProgram final : public BuiltProgram {
 public:
  CudaCppProgram(Device& device, ProgramSource source, std::shared_ptr<const CudaRecord> record,
                 bool was_compiled)
      : device_(device),
        source_(std::move(source)),
        record_(std::move(record)),
        was_compiled_(was_compiled),
        warnings_(build_warnings(source_.gathered(), record_->log)) {
    std::ranges::copy(source_.gathered().warnings, std::back_inserter(warnings_));
    BuildOutcome loaded = device.build(ProgramForm::cubin, record_->cubin, "");
    if (!loaded.program)
      fail_run(source_.gathered().where, "the driver does not take the compiled kernel", {loaded.log});
    program_ = std::move(loaded.program);
  }

  const ProgramSource& source() const override { return source_; }
  const std::vector<Diagnostic>& warnings() const override { return warnings_; }
  bool was_compiled() const override { return was_compiled_; }
  const std::vector<Signature>& signatures() const override { return record_->signatures; }
  std::span<const Parameter> variables() const override { return record_->variables; }
  bool keeps_state() const override { return record_->keeps_state; }
  std::shared_ptr<BuiltProgram> fresh_copy() const override {
    return std::make_shared<CudaCppProgram>(device_, source_, record_, false);
  }

  std::optional<std::string> objection_to(const std::string& name_expression) const override {
    if (std::ranges::count(record_->signatures, name_expression, &Signature::name) > 1)
      return "several kernels have that name";
    return paired_with(record_->objections, name_expression);
  }

  std::unique_ptr<Kernel> make_kernel(const Signature& signature) override {
    if (const auto objection = objection_to(signature.name))
      fail_input({}, fmt::format("'{}' names no one kernel: {}", signature.name, *objection));
    std::unique_ptr<Kernel> kernel =
        program_->make_kernel(paired_with(record_->module_names, signature.name).value());
    for (const Parameter& parameter : signature.parameters) {
      if (parameter.is_extra && parameter.form == Parameter::Form::global_pointer)
        kernel->add_symbol(paired_with(record_->module_names, parameter.name).value(), parameter.name);
    }
    return kernel;
  }

  std::optional<std::string> struct_mismatch(const Parameter& parameter, const Type& declared) override {
    std::optional<std::string> mismatch = layout_mismatch(parameter, declared);
    if (parameter.size == declared.size()) return mismatch;
    return size_mismatch(parameter, declared, mismatch);
  }

 private:
  Device& device_;
  ProgramSource source_;
  std::shared_ptr<const CudaRecord> record_;
  bool was_compiled_;
  std::vector<Diagnostic> warnings_;
  std::unique_ptr<Program> program_;
};

std::string cuda_cache_key(const GatheredSource& source, const ProgramSpec& spec, uint64_t architecture) {
  Digest digest;
  digest.add_field(fmt::format("{} {} {} {} {}", CLPIPE_VERSION, record_format, nvrtc_identity(),
                               architecture, source.options));
  digest.add_field(source.text);
  for (const GatheredSource::Header& header : source.headers) digest.add_field(header.copy_text);
  for (const auto& [name, text] : source.wrappers) digest.add_field(text);
  for (const std::string& expression : spec.name_expressions) digest.add_field(expression);
  return digest.hex();
}

class CudaCpp final : public Language {
 public:
  ProgramSource gather(const ProgramSpec& spec) const override { return gather_cuda_source(spec); }

  std::shared_ptr<BuiltProgram> build(const ProgramSpec& spec, Device& device,
                                      const DiskCache& cache) const override {
    const DeviceInfo& info = device.info();
    if (info.backend != Backend::cuda)
      fail_unsupported(
          {}, fmt::format("CUDA C++ needs the CUDA back end, and '{}' was opened for OpenCL", info.name));
    ProgramSource source = gather(spec);
    const GatheredSource& gathered = source.gathered();
    const bool can_be_cached =
        gathered.is_complete && !source.mentions("__DATE__") && !source.mentions("__TIME__");
    const std::string key = cuda_cache_key(gathered, spec, info.cuda->architecture);
    std::optional<CudaRecord> record =
        try_unpack<CudaRecord>(can_be_cached ? cache.load(key).value_or("") : "");
    const bool compiles = !record;
    if (compiles) record = compile_cuda(gathered, spec.name_expressions, info.cuda->architecture);
    if (compiles && can_be_cached) cache.store(key, pack(*record));
    if (!compiles) log_detail("program {}: loaded from the cache", key);
    return std::make_shared<CudaCppProgram>(device, std::move(source),
                                            std::make_shared<const CudaRecord>(std::move(*record)), compiles);
  }
};

}  // namespace

const Language& cuda_cpp_language() {
  static const CudaCpp language;
  return language;
}

}  // namespace clpipe::core
