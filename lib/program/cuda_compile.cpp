#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <future>

#include "base/log.hpp"
#include "base/text.hpp"
#include "program/cuda_prelude.hpp"
#include "program/cuda_record.hpp"
#include "source/build_log.hpp"
#include "source/host_code.hpp"
#include "source/nvrtc_log.hpp"

namespace clpipe::core {
namespace {

NvrtcInput input_for(const GatheredSource& source, const std::vector<std::string>& name_expressions) {
  // Warnings 177 and 550 are about unused names, of which OpenCL's compilers say nothing either.
  NvrtcInput input{source.text, library_stand_ins(), {"-diag-suppress=177,550"}, name_expressions};
  for (const GatheredSource::Header& header : source.headers)
    input.headers[header.copy_name] = header.copy_text;
  input.headers.insert(source.wrappers.begin(), source.wrappers.end());
  for (const std::filesystem::path& folder : source.search_dirs)
    input.options.push_back("-I" + (folder / ".").string());
  for (const std::string_view option : split(source.options, ' ')) {
    if (!option.empty()) input.options.emplace_back(option);
  }
  return input;
}

/// NVRTC refuses an option that is given twice, so the user's own stands.
void add_option(NvrtcInput& input, std::string option, std::initializer_list<std::string_view> rivals) {
  const auto is_rival = [&](const std::string& given) {
    return std::ranges::any_of(rivals, [&](std::string_view rival) { return given.starts_with(rival); });
  };
  if (std::ranges::none_of(input.options, is_rival)) input.options.push_back(std::move(option));
}

/// The second build only describes the first: signatures are in its debug information.
std::pair<NvrtcOutput, NvrtcOutput> compile_both(NvrtcInput optimised, uint64_t architecture) {
  // The suffix allows the instructions that only this architecture has.
  const std::string target = fmt::format("{}{}", architecture, architecture >= 90 ? "a" : "");
  NvrtcInput debug = optimised;
  add_option(debug, "-arch=compute_" + target, {"-arch", "--gpu-architecture"});
  add_option(debug, "-G", {"-G", "--device-debug"});
  add_option(optimised, "-arch=sm_" + target, {"-arch", "--gpu-architecture"});
  add_option(optimised, "-lineinfo", {"-G", "--device-debug", "-lineinfo", "--generate-line-info"});
  log_detail("compiling CUDA C++ with options '{}'", join(optimised.options, " "));
  std::future<NvrtcOutput> described = std::async(std::launch::async, [&] { return run_nvrtc(debug); });
  NvrtcOutput built = run_nvrtc(optimised);
  if (!built.log.empty()) log_detail("the compiler says:\n{}", printable(built.log));
  return {std::move(built), described.get()};
}

bool leave_out_host_code(const GatheredSource& source, NvrtcInput& input, bool deletes_functions = false) {
  std::vector<std::string*> texts = {&input.text};
  for (const GatheredSource::Header& header : source.headers)
    texts.push_back(&input.headers[header.copy_name]);
  if (!blank_host_code(texts, input.name_expressions, deletes_functions)) return false;
  add_option(input, "-default-device", {"-default-device", "--device-as-default"});
  return true;
}

/// Other errors are passed over, since the headings of host functions may name types that NVRTC lacks.
void refuse_calls_of_host_code(const GatheredSource& source, NvrtcInput input, uint64_t architecture) {
  if (!leave_out_host_code(source, input, true)) return;
  add_option(input, fmt::format("-arch=compute_{}", architecture), {"-arch", "--gpu-architecture"});
  const NvrtcLog log = read_nvrtc_log(run_nvrtc(input).log);
  for (const std::string_view line : split(log.text, '\n')) {
    if (line.find("is a deleted function") == std::string_view::npos) continue;
    Diagnostic error = build_error(source, std::string(line), false);
    error.notes.emplace_back("a function with no __device__ is host code, which a kernel cannot call");
    throw Error(Fault::input, std::move(error));
  }
}

}  // namespace

CudaRecord compile_cuda(const GatheredSource& source, const std::vector<std::string>& name_expressions,
                        uint64_t architecture) {
  NvrtcInput input = input_for(source, name_expressions);
  CudaRecord record;
  bool has_left_out_host_code = false;
  while (true) {
    auto [optimised, debug] = compile_both(input, architecture);
    const NvrtcOutput& judged = optimised.succeeded && !debug.succeeded ? debug : optimised;
    const NvrtcLog log = read_nvrtc_log(judged.log);
    if (judged.succeeded) {
      if (optimised.cubin.empty())
        fail_input(source.options_where,
                   "these options give no code for the GPU; an -arch must be such as sm_90");
      describe_cuda_module(source, optimised, debug, record);
      record.cubin = std::move(optimised.cubin);
      record.log = log.text;
      return record;
    }
    if (log.has_source_errors && !has_left_out_host_code)
      refuse_calls_of_host_code(source, input, architecture);
    // A mistake in the source explains its missing kernels, so it comes first.
    const auto is_refused = [&](const std::string& name) { return log.objections.contains(name); };
    if (!log.has_source_errors && std::erase_if(input.name_expressions, is_refused) > 0) {
      record.objections.insert(record.objections.end(), log.objections.begin(), log.objections.end());
    } else if (log.has_source_errors && !has_left_out_host_code && leave_out_host_code(source, input)) {
      has_left_out_host_code = true;
    } else {
      Diagnostic error =
          build_error(source, log.text.find_first_not_of('\n') == std::string::npos ? judged.log : log.text,
                      judged.bad_options);
      if (has_left_out_host_code && error.message.find("undeclared") != std::string::npos)
        error.notes.emplace_back(
            "functions and variables with no __device__, __global__ or __constant__ are host code, and are "
            "left out");
      throw Error(Fault::input, std::move(error));
    }
  }
}

}  // namespace clpipe::core
