#include "tools/init_draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "expr/expression.hpp"
#include "report/terminal.hpp"
#include "source/c_text.hpp"
#include "tools/kernel_guess.hpp"

namespace clpipe::core {
namespace {

/// Text as a YAML scalar that means just that, in any position.
std::string yaml_text(const std::string& text) {
  const auto is_plain = [](char c) { return is_word_character(c) || c == '.' || c == '/' || c == '-'; };
  if (!text.empty() && text != "null" && text != "-" && std::ranges::all_of(text, is_plain)) return text;
  std::string quoted = "\"";
  for (const char c : replace_all(text, "${", "$${")) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += static_cast<unsigned char>(c) < 0x20 ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  }
  return quoted + '"';
}

std::string yaml_list(const std::vector<std::string>& items) {
  return items.size() == 1 ? items[0] : "[" + join(items, ", ") + "]";
}

std::vector<std::string> yaml_texts(std::vector<std::string> texts) {
  for (std::string& text : texts) text = yaml_text(text);
  return texts;
}

/// A guess, with the param that stands for its side.
struct DraftedKernel {
  const Signature& signature;
  const KernelGuess& guess;
  std::string side_name;
  size_t side = 0;

  /// `16 * side`.
  std::string formula(SideMultiple value) const {
    std::vector<std::string> factors(value.power, side_name);
    if (value.factor != 1 || factors.empty()) factors.insert(factors.begin(), std::to_string(value.factor));
    return join(factors, " * ");
  }

  std::string formulas(const std::vector<SideMultiple>& values) const {
    std::vector<std::string> texts;
    for (const SideMultiple value : values) texts.push_back(formula(value));
    return yaml_list(texts);
  }

  /// Integers are safe as indices.
  std::string random_data(const Type& type) const {
    if (is_real(type.scalar())) return "\"uniform(0, 1)\"";
    return fmt::format("\"randint(0, {})\"", size_of(type.scalar()) == 1 ? "16" : side_name);
  }

  /// A struct of settings holds what parameters of its fields' names would.
  std::string struct_data(const Type& type, bool is_settings) const {
    std::vector<std::string> entries;
    for (const Field& field : type.fields()) {
      const Scalar scalar = field.type.scalar();
      const bool is_fixed = is_settings || (!is_real(scalar) && guess.integer(field.name, scalar));
      entries.push_back(
          fmt::format("{}: {}", field.name, is_fixed ? value(field.name, scalar) : random_data(field.type)));
    }
    return fmt::format("{{fields: {{{}}}}}", join(entries, ", "));
  }

  std::string value(const std::string& name, Scalar scalar) const {
    return is_real(scalar) ? "0.5" : formula(guess.integer(name, scalar).value_or(SideMultiple{1}));
  }
};

class Draft {
 public:
  Draft(BuiltProgram& program, const DraftOptions& options)
      : program_(program), options_(options), outline_(program.source()) {}

  std::string write() {
    for (const auto& [name, text] : options_.source.defines) add_define(name, text);
    for (const Signature& signature : program_.signatures()) add_kernel(signature);
    std::string params;
    for (const auto& [axes, side] : sides_) params += fmt::format("  {}: {}\n", side.name, side.length);

    std::string text = fmt::format(
        "# Runs each kernel of {} once. Sizes and values are guesses: make them what the kernels need.\n"
        "# `clpipe run --sanitize` finds a buffer that is too small.\n",
        printable_line(std::filesystem::path(options_.source.files.back()).filename().string()));
    const std::pair<std::string_view, const std::string&> sections[] = {
        {"params", params},  {"types", types_},     {"constants", constants_}, {"defines", defines_},
        {"memory", memory_}, {"kernels", kernels_}, {"steps", steps_}};
    for (const auto& [key, lines] : sections) {
      if (!lines.empty()) text += fmt::format("{}:\n{}", key, lines);
    }
    if (steps_.empty()) fail_input({}, "no kernel has parameters that a pipeline can give", {left_out_});
    return text + left_out_ + verify_section();
  }

 private:
  /// The param that sizes all the kernels of one number of axes.
  struct Side {
    std::string name;
    size_t length = 0;
  };

  std::string fresh_name(std::string name) {
    while (is_reserved(name) || !names_.insert(name).second) name += '_';
    return name;
  }

  void add_define(const std::string& name, const std::string& text) {
    names_.insert(name);
    const std::string_view remark = options_.guessed.contains(name) ? "  # a guess" : "";
    const std::optional<Type> type = Type::builtin(text);
    const bool is_count = !text.empty() && text.size() < 10 && (text == "0" || text[0] != '0') &&
                          text.find_first_not_of("0123456789") == std::string::npos;
    if (!is_reserved(name) && (is_count || (type && type->name() == text))) {
      (is_count ? constants_ : types_) += fmt::format("  {}: {}{}\n", name, text, remark);
      return;
    }
    // To a pipeline, `false` and no text at all mean something else than they do to a compiler.
    defines_ += fmt::format("  {}: {}\n", name,
                            yaml_text(text == "false" ? "(false)"
                                      : text.empty()  ? "/**/"
                                                      : text));
  }

  const Side& side_for(const KernelGuess& guess) {
    constexpr std::string_view names[] = {"n", "side", "edge"};
    constexpr size_t usual_size = 1024;
    const size_t index = std::min(guess.axes(), std::size(names)) - 1;
    Side& side = sides_[index];
    if (side.name.empty()) side = {fresh_name(std::string(names[index])), guess.side_for(usual_size)};
    return side;
  }

  void add_kernel(const Signature& signature) {
    if (signature.unsupported) {
      left_out_ += fmt::format("# {} is left out: {}.\n", signature.name, *signature.unsupported);
      return;
    }
    if (const Parameter* unfit = unfit_parameter(signature)) {
      left_out_ += fmt::format("# {} is left out: a pipeline cannot give it '{}'.\n", signature.name,
                               unfit->to_string());
      return;
    }
    const KernelGuess guess(outline_, signature);
    const Side& side = side_for(guess);
    const DraftedKernel kernel{signature, guess, side.name, side.length};
    std::vector<std::string> arguments;
    for (const Parameter& parameter : signature.parameters)
      arguments.push_back(fmt::format("{}: {}", parameter.name, argument_for(kernel, parameter)));
    std::string keys = fmt::format("file: {}", yaml_list(yaml_texts(options_.source.files)));
    if (!options_.source.include_dirs.empty()) {
      keys += fmt::format(", include_dirs: [{}]", join(yaml_texts(options_.source.include_dirs), ", "));
    }
    keys += ", global: " + kernel.formulas(guess.global(side.length));
    if (guess.uses_groups() && !signature.required_local) {
      std::vector<SideMultiple> local;
      for (const size_t extent : guess.local()) local.push_back({extent});
      keys += ", local: " + kernel.formulas(local);
    }
    if (guess.takes_shared_bytes()) keys += fmt::format(", shared_bytes: {}", guess.local_bytes());
    kernels_ += fmt::format("  {}: {{{}}}\n", yaml_text(signature.name), keys);
    steps_ += fmt::format("  # {}\n  - run: {}\n", signature.to_string(), yaml_text(signature.name));
    if (!arguments.empty()) steps_ += fmt::format("    args: {{{}}}\n", join(arguments, ", "));
  }

  std::string argument_for(const DraftedKernel& kernel, const Parameter& parameter) {
    switch (parameter.form) {
      case Parameter::Form::sampler: return "{sampler: {filter: nearest}}";
      case Parameter::Form::local_pointer:
        return fmt::format("{{local_bytes: {}}}", kernel.guess.local_bytes());
      case Parameter::Form::value:
        if (parameter.type) return kernel.value(parameter.name, parameter.type->scalar());
        return fmt::format("\"{}[0]\"",
                           add_memory(kernel, parameter, kernel.guess.memory(parameter, kernel.side)));
      case Parameter::Form::image:
      case Parameter::Form::global_pointer:
      case Parameter::Form::constant_pointer: break;
    }
    const KernelGuess::Memory memory = kernel.guess.memory(parameter, kernel.side);
    const std::string name = add_memory(kernel, parameter, memory);
    const bool is_cast = points_to_buffer(parameter) && parameter.size != 0 && memory.type != parameter.type;
    return is_cast ? fmt::format("{{reinterpret: {}}}", name) : name;
  }

  std::string add_memory(const DraftedKernel& kernel, const Parameter& parameter,
                         const KernelGuess::Memory& memory) {
    const Type type = memory.type ? *memory.type : struct_of(parameter);
    const std::string data = !type.is_struct() ? kernel.random_data(type)
                             : type.find_field("opaque") != nullptr
                                 ? "0"
                                 : kernel.struct_data(type, memory.is_settings);
    const bool is_alone = program_.signatures().size() == 1;
    const std::string name =
        fresh_name(is_alone ? parameter.name : kernel.signature.function_name() + "_" + parameter.name);
    memory_ += fmt::format(
        "  {}: {{type: {}, shape: {}, init: {}{}}}\n", name, type.name(), kernel.formulas(memory.shape), data,
        parameter.image_kind == Parameter::ImageKind::layers ? ", image: raw, layers: true"
        : parameter.form == Parameter::Form::image && parameter.image_kind == Parameter::ImageKind::plain
            ? ", image: raw"
            : "");
    if (parameter.access != Access::read && parameter.form != Parameter::Form::value)
      outputs_.emplace_back(name, type);
    return name;
  }

  Type struct_of(const Parameter& parameter) {
    if (const auto known = structs_.find(parameter.type_name); known != structs_.end()) return known->second;
    const std::optional<Type> declared = outline_.declared_struct(program_, parameter);
    const std::vector<Field> members =
        declared ? declared->fields() : std::vector{Field{"opaque", Scalar::u8, parameter.size}};
    const std::string name = fresh_name(parameter.type_name.substr(parameter.type_name.rfind(' ') + 1));
    std::vector<std::string> entries;
    for (const Field& field : members) {
      const std::string type = field.type.name();
      entries.push_back(fmt::format("{}: {}", field.name,
                                    field.count ? fmt::format("\"{}[{}]\"", type, *field.count) : type));
    }
    types_ += fmt::format("  {}: {{struct: {{{}}}}}{}\n", name, join(entries, ", "),
                          declared ? "" : "  # list its fields here");
    return structs_.emplace(parameter.type_name, Type::make_struct(name, members)).first->second;
  }

  std::string golden_check(const std::string& name, const Type& type) const {
    const std::string stem = std::filesystem::path(options_.source.files.back()).stem().string();
    const auto is_real_slot = [](const Slot& slot) { return is_real(slot.scalar); };
    return fmt::format(
        "  - {{buffer: {}, equals: {{file: {}}}{}}}\n", name,
        yaml_text(fmt::format("golden/{}/{}.npy", stem, name)),
        std::ranges::all_of(type.slots(), is_real_slot) ? ", tolerance: {abs: 1e-6, rel: 1e-5}" : "");
  }

  std::string verify_section() const {
    if (outputs_.empty()) return "# No kernel can write to memory, so there is nothing to check.\n";
    std::string text =
        options_.golden
            ? "# `clpipe run --update` writes these files; later runs are compared with them.\nverify:\n"
            : "# Say what each result must be, such as `2 * x + initial(y)`. Until then, nothing is "
              "checked.\n# verify:\n";
    for (const auto& [name, type] : outputs_) {
      text += options_.golden ? golden_check(name, type)
                              : fmt::format("#   - {{buffer: {}, equals: \"FORMULA\"}}\n", name);
    }
    return text;
  }

  BuiltProgram& program_;
  const DraftOptions& options_;
  std::set<std::string> names_;
  SourceOutline outline_;
  std::map<size_t, Side> sides_;
  std::map<std::string, Type> structs_;
  std::vector<std::pair<std::string, Type>> outputs_;
  // The lines of each section.
  std::string types_;
  std::string constants_;
  std::string defines_;
  std::string memory_;
  std::string kernels_;
  std::string steps_;
  std::string left_out_;
};

}  // namespace

std::string draft_pipeline(BuiltProgram& program, const DraftOptions& options) {
  return Draft(program, options).write();
}

}  // namespace clpipe::core
