#include "program/spirv.hpp"

#include <fmt/core.h>
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <utility>

#include "base/checked.hpp"
#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

constexpr size_t spirv_header_words = 5;

/// One instruction. An operand that is missing reads as 0.
struct SpirvInstruction {
  uint32_t op = 0;
  std::span<const uint32_t> operands;

  uint32_t operator[](size_t k) const { return k < operands.size() ? operands[k] : 0; }
  std::span<const uint32_t> from(size_t k) const { return operands.subspan(std::min(k, operands.size())); }
  std::string text_at(size_t k) const {
    std::string text;
    for (const uint32_t word : from(k)) {
      for (int shift = 0; shift < 32; shift += 8) {
        if ((word >> shift & 0xff) == 0) return text;
        text += static_cast<char>(word >> shift);
      }
    }
    return text;
  }
};

struct SpirvType {
  SpirvInstruction made_by;
  /// For a scalar, a vector or an array of them.
  std::optional<Type> element;
  size_t size = 0;
  size_t alignment = 1;
};

class SpirvReader {
 public:
  void take(const SpirvInstruction& in) {
    switch (in.op) {
      case spv::OpName: names_[in[0]] = in.text_at(1); break;
      case spv::OpString: strings_.push_back(in.text_at(1)); break;
      case spv::OpExtInst: module_.prints = module_.prints || in[3] == OpenCLLIB::Printf; break;
      case spv::OpEntryPoint:
        if (in[0] == spv::ExecutionModelKernel) entries_.emplace_back(in[1], in.text_at(2));
        break;
      case spv::OpExecutionMode:
        if (in[1] == spv::ExecutionModeLocalSize) local_sizes_[in[0]] = {in[2], in[3], in[4]};
        break;
      case spv::OpConstant: constants_[in[1]] = in[2]; break;
      case spv::OpFunction: function_ = in[1]; break;
      case spv::OpFunctionParameter: parameters_[function_].push_back(in); break;
      case spv::OpVariable:
        if (in[2] == spv::StorageClassCrossWorkgroup && !is_decorated(in[1], spv::DecorationConstant)) {
          module_.has_variables = true;
        }
        break;
      case spv::OpDecorate: decorations_[in[0]].emplace(in[1], in[2]); break;
      case spv::OpGroupDecorate:
        for (const uint32_t target : in.from(1)) decorations_[target].merge(std::set(decorations_[in[0]]));
        break;
      default:
        if (in.op >= spv::OpTypeVoid && in.op <= spv::OpTypePointer) add_type(in);
    }
  }

  SpirvModule finish() {
    for (const auto& [function, name] : entries_) module_.signatures.push_back(signature_of(function, name));
    return std::move(module_);
  }

 private:
  bool is_decorated(uint32_t id, uint32_t decoration, uint32_t value = 0) {
    return decorations_[id].contains({decoration, value});
  }

  void add_type(const SpirvInstruction& in) {
    SpirvType type{in};
    if (in.op == spv::OpTypeInt) {
      type.element = Type::builtin(fmt::format("int{}_t", in[1]));
    } else if (in.op == spv::OpTypeFloat) {
      type.element = in[1] == 16 ? Scalar::f16 : in[1] == 32 ? Scalar::f32 : Scalar::f64;
    } else if (in.op == spv::OpTypeVector && types_[in[1]].element && Type::is_valid_width(in[2])) {
      type.element = Type(types_[in[1]].element->scalar(), in[2]);
    }
    if (type.element) type.size = type.alignment = type.element->size();
    if (in.op == spv::OpTypePointer) type.size = type.alignment = sizeof(uint64_t);
    if (in.op == spv::OpTypeArray) {
      const SpirvType& item = types_[in[1]];
      type = {in, item.element, item.size * constants_[in[2]], item.alignment};
    }
    if (in.op == spv::OpTypeStruct) {
      for (const uint32_t id : in.from(1)) {
        const size_t alignment = is_decorated(in[0], spv::DecorationCPacked) ? 1 : types_[id].alignment;
        type.size = round_up(type.size, alignment) + types_[id].size;
        type.alignment = std::max(type.alignment, alignment);
      }
      type.size = round_up(type.size, type.alignment);
    }
    types_[in[0]] = std::move(type);
  }

  /// The translator may keep the source's view of each parameter, as `kernel_arg_type.add.uint*,float,`.
  std::string kept_note(std::string_view kind, const std::string& kernel, size_t index) const {
    const std::string start = fmt::format("{}.{}.", kind, kernel);
    for (const std::string_view text : strings_) {
      if (!text.starts_with(start)) continue;
      const auto items = split(text.substr(start.size()), ',');
      if (index < items.size()) return std::string(items[index]);
    }
    return {};
  }

  /// An entry point may only wrap a function of the same name, whose parameters then have the names.
  std::string parameter_name(uint32_t function, const std::string& kernel, size_t index) {
    std::string name = names_[parameters_[function][index][1]];
    for (const auto& [other, list] : parameters_) {
      if (name.empty() && names_[other] == kernel && index < list.size()) name = names_[list[index][1]];
    }
    return name.empty() ? fmt::format("arg{}", index) : name;
  }

  /// SPIR-V's integers have no sign, and its pointers to `void` point to bytes.
  void set_element(Parameter& parameter, uint32_t type_id, std::string_view spelled, bool is_zero_extended) {
    const SpirvType& type = types_[type_id];
    parameter.type = type.element;
    if (const auto kept = Type::builtin(spelled); kept && kept->name() == spelled) {
      parameter.type = kept;
    } else if (parameter.form != Parameter::Form::value && parameter.type == Type(Scalar::i8)) {
      parameter.type_name = "void";
      parameter.type.reset();
      return;
    } else if (parameter.type && is_zero_extended) {
      parameter.type = Type::builtin("u" + parameter.type->name());
    }
    parameter.size = parameter.type ? parameter.type->size() : type.size;
    std::string name = names_[type_id];
    if (name.starts_with("struct.")) name.erase(0, name.find('.') + 1);
    parameter.type_name = parameter.type ? parameter.type->name() : name.empty() ? "struct" : name;
  }

  Parameter parameter_of(uint32_t function, const std::string& kernel, size_t index) {
    using Form = Parameter::Form;
    const SpirvInstruction declared = parameters_[function][index];
    const SpirvInstruction type = types_[declared[0]].made_by;
    const auto has = [&](uint32_t attribute) {
      return is_decorated(declared[1], spv::DecorationFuncParamAttr, attribute);
    };
    Parameter parameter{.name = parameter_name(function, kernel, index)};
    if (type.op == spv::OpTypeSampler) {
      parameter.form = Form::sampler;
      parameter.type_name = "sampler_t";
    } else if (type.op == spv::OpTypeImage) {
      const bool has_colours = type[3] != 1 && type[5] == 0;
      const bool has_layers = type[4] != 0;
      parameter.form = Form::image;
      parameter.type_name = "image";
      if (has_colours && type[2] == spv::DimBuffer) {
        parameter.image_rank = 1;
        parameter.image_kind = Parameter::ImageKind::of_buffer;
        parameter.type_name = "image1d_buffer_t";
      } else if (has_colours && type[2] <= (has_layers ? spv::Dim2D : spv::Dim3D)) {
        parameter.image_rank = type[2] + (has_layers ? 2 : 1);
        if (has_layers) parameter.image_kind = Parameter::ImageKind::layers;
        parameter.type_name = fmt::format("image{}d_{}t", type[2] + 1, has_layers ? "array_" : "");
      }
      if (type[8] == spv::AccessQualifierReadOnly) parameter.access = Access::read;
    } else {
      const bool is_pointer = type.op == spv::OpTypePointer;
      // A struct that is passed by value is a pointer into the function's own storage.
      parameter.form = !is_pointer || type[1] == spv::StorageClassFunction ? Form::value
                       : type[1] == spv::StorageClassUniformConstant       ? Form::constant_pointer
                       : type[1] == spv::StorageClassWorkgroup             ? Form::local_pointer
                                                                           : Form::global_pointer;
      const std::string spelled = kept_note("kernel_arg_type", kernel, index);
      set_element(parameter, is_pointer ? type[2] : declared[0], leading_word(spelled),
                  has(spv::FunctionParameterAttributeZext));
      if (parameter.form == Form::value) return parameter;
      const bool is_const = has(spv::FunctionParameterAttributeNoWrite) ||
                            has_word(kept_note("kernel_arg_type_qual", kernel, index), "const");
      if (is_const || parameter.form == Form::constant_pointer) parameter.access = Access::read;
      parameter.is_restrict = has(spv::FunctionParameterAttributeNoAlias);
    }
    return parameter;
  }

  Signature signature_of(uint32_t function, const std::string& name) {
    Signature signature{.name = name};
    const size_t count = parameters_[function].size();
    for (size_t k = 0; k < count; ++k) signature.parameters.push_back(parameter_of(function, name, k));
    if (local_sizes_.contains(function)) signature.required_local = local_sizes_[function];
    return signature;
  }

  SpirvModule module_;
  std::vector<std::pair<uint32_t, std::string>> entries_;
  std::vector<std::string> strings_;
  std::map<uint32_t, std::string> names_;
  std::map<uint32_t, SpirvType> types_;
  std::map<uint32_t, uint32_t> constants_;
  std::map<uint32_t, std::set<std::pair<uint32_t, uint32_t>>> decorations_;
  std::map<uint32_t, std::array<size_t, 3>> local_sizes_;
  std::map<uint32_t, std::vector<SpirvInstruction>> parameters_;
  uint32_t function_ = 0;
};

}  // namespace

SpirvModule read_spirv(std::string_view bytes, const std::string& name, const Location& named_at) {
  const auto refuse = [&](std::string_view reason) {
    fail_input(named_at, fmt::format("'{}' {}", name, reason));
  };
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  if (words.size() < spirv_header_words) refuse("is not a SPIR-V module");
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  if (words[0] == __builtin_bswap32(spv::MagicNumber)) {
    for (uint32_t& word : words) word = __builtin_bswap32(word);
  }
  if (words[0] != spv::MagicNumber) refuse("is not a SPIR-V module");

  SpirvReader reader;
  uint32_t last_op = 0;
  for (auto rest = std::span<const uint32_t>(words).subspan(spirv_header_words); !rest.empty();) {
    const size_t length = rest[0] >> spv::WordCountShift;
    if (length == 0 || length > rest.size()) refuse("is cut short or damaged");
    last_op = rest[0] & spv::OpCodeMask;
    reader.take({last_op, rest.subspan(1, length - 1)});
    rest = rest.subspan(length);
  }
  if (last_op != spv::OpFunctionEnd || bytes.size() % sizeof(uint32_t) != 0)
    refuse("is cut short or damaged");
  SpirvModule module = reader.finish();
  if (module.signatures.empty()) refuse("has no OpenCL kernel; a Vulkan shader cannot run on OpenCL");
  return module;
}

}  // namespace clpipe::core
