#include "cuda/cuda_program.hpp"

#include "base/diagnostic.hpp"
#include "cuda/cuda_kernel.hpp"
#include "ptx/opencl_rewrite.hpp"

#include <map>

namespace clpipe::core {
namespace {

class CudaProgram final : public Program {
 public:
  /// What a program of OpenCL C has besides its module.
  struct Translation {
    std::string ptx;
    std::unique_ptr<Program> original;
    std::map<std::string, std::string> refused;
  };

  CudaProgram(const DeviceInfo& device, std::shared_ptr<CudaModule> module,
              std::optional<Translation> translation)
      : device_(device), module_(std::move(module)), translation_(std::move(translation)) {}

  std::unique_ptr<Kernel> make_kernel(const std::string& name) override {
    return std::make_unique<CudaKernel>(
        module_, name, translation_ ? SourceLanguage::opencl : SourceLanguage::cuda, device_);
  }

  // The rest is asked only of OpenCL C that has just been compiled.

  std::vector<Signature> signatures() const override {
    std::vector<Signature> signatures = translation_.value().original->signatures();
    for (Signature& signature : signatures) {
      const auto refusal = translation_->refused.find(signature.name);
      if (refusal != translation_->refused.end()) signature.unsupported = refusal->second;
    }
    return signatures;
  }
  std::string binary() const override { return translation_.value().ptx; }
  bool has_variables() const override { return translation_.value().original->has_variables(); }
  std::vector<uint64_t> evaluate(const std::string& name, size_t count) override {
    return translation_.value().original->evaluate(name, count);
  }

 private:
  const DeviceInfo& device_;
  std::shared_ptr<CudaModule> module_;
  std::optional<Translation> translation_;
};

}  // namespace

BuildOutcome load_cubin(CudaContext& context, const DeviceInfo& device, std::string_view cubin) {
  BuildOutcome outcome;
  if (auto module = CudaModule::load(context, std::string(cubin), outcome.log))
    outcome.program = std::make_unique<CudaProgram>(device, std::move(module), std::nullopt);
  context.may_print = context.may_print || cubin.find("vprintf") != std::string_view::npos;
  return outcome;
}

std::unique_ptr<Program> load_opencl_ptx(CudaContext& context, const DeviceInfo& device, std::string ptx,
                                         std::unique_ptr<Program> original) {
  RewrittenPtx rewritten = rewrite_opencl_ptx(ptx);
  std::string log;
  std::shared_ptr<CudaModule> module = CudaModule::load(context, rewritten.text, log);
  if (!module)
    fail_unsupported({}, "this OpenCL C cannot run on CUDA, whose driver refuses its code: " +
                             log.substr(0, log.find('\n')));
  return std::make_unique<CudaProgram>(
      device, std::move(module),
      CudaProgram::Translation{std::move(ptx), std::move(original), std::move(rewritten.refused)});
}

}  // namespace clpipe::core
