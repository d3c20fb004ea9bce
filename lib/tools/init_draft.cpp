#include "tools/init_draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "expr/expression.hpp"
#include "report/terminal.hpp"
#include "source/c_text.hpp"
#include "tools/init_source.hpp"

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

/// Whether an integer of this name is likely to bound the work. The others get 1, which is safe for an offset
/// or a stride.
bool sounds_like_a_size(const std::string& name) {
  const std::string lower = lower_case(name);
  for (const std::string_view whole :
       {"n", "m", "k", "w", "h", "nx", "ny", "nz", "lda", "ldb", "ldc", "inner"}) {
    if (lower == whole) return true;
  }
  for (const std::string_view part : {"size", "len", "count", "num", "width", "height", "rows", "cols", "dim",
                                      "elem", "total", "remaining"}) {
    if (lower.find(part) != std::string::npos) return true;
  }
  return lower.starts_with("n_");
}

bool can_be_given(const Parameter& parameter) {
  if (parameter.form == Parameter::Form::image) return parameter.image_rank != 0;
  return parameter.form != Parameter::Form::value || parameter.size != 0;
}

class Draft {
 public:
  Draft(BuiltProgram& program, const DraftOptions& options) : program_(program), options_(options) {}

  std::string write() {
    for (const auto& [name, text] : options_.source.defines) add_define(name, text);
    for (const Signature& signature : program_.signatures()) add_kernel(signature);
    std::string params;
    for (const auto& [is_flat, side] : sides_) params += fmt::format("  {}: {}\n", side.name, side.length);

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
  /// The param that sizes the kernels of one dimension, or those of more.
  struct Side {
    std::string name;
    size_t length = 0;
  };
  struct Grid {
    std::string side;
    size_t rank = 1;

    std::string extents(size_t count) const { return yaml_list(std::vector(count, side)); }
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

  Grid grid_of(const Signature& signature) {
    size_t rank = dimensions_used(program_.source(), signature.name);
    const auto required = signature.required_local.value_or(std::array<size_t, 3>{1, 1, 1});
    rank = std::max<size_t>(rank, required[2] > 1 ? 3 : required[1] > 1 ? 2 : 1);
    Side& side = sides_[rank == 1];
    if (side.name.empty())
      side = {fresh_name(rank == 1 ? "n" : "side"), rank == 1 ? size_t{256} : size_t{32}};
    for (const size_t extent : required) side.length = std::lcm(side.length, extent);
    return {side.name, rank};
  }

  void add_kernel(const Signature& signature) {
    const auto unfit = std::ranges::find_if_not(signature.parameters, can_be_given);
    if (unfit != signature.parameters.end()) {
      left_out_ += fmt::format("# {} is left out: a pipeline cannot give it '{}'.\n", signature.name,
                               unfit->to_string());
      return;
    }
    const Grid grid = grid_of(signature);
    std::vector<std::string> arguments;
    bool has_groups = false;
    for (const Parameter& parameter : signature.parameters) {
      arguments.push_back(fmt::format("{}: {}", parameter.name, argument_for(signature, parameter, grid)));
      has_groups = has_groups || parameter.form == Parameter::Form::local_pointer;
    }
    for (const std::string_view word : {"get_local_id", "get_group_id", "barrier"}) {
      has_groups = has_groups || kernel_mentions(program_.source(), signature.name, word);
    }
    std::string keys = fmt::format("file: {}", yaml_list(yaml_texts(options_.source.files)));
    if (!options_.source.include_dirs.empty()) {
      keys += fmt::format(", include_dirs: [{}]", join(yaml_texts(options_.source.include_dirs), ", "));
    }
    keys += ", global: " + grid.extents(grid.rank);
    if (has_groups && !signature.required_local) {
      keys += ", local: " + yaml_list(std::vector<std::string>(grid.rank, grid.rank == 3 ? "4" : "16"));
    }
    kernels_ += fmt::format("  {}: {{{}}}\n", signature.name, keys);
    steps_ += fmt::format("  # {}\n  - run: {}\n", signature.to_string(), signature.name);
    if (!arguments.empty()) steps_ += fmt::format("    args: {{{}}}\n", join(arguments, ", "));
  }

  std::string argument_for(const Signature& signature, const Parameter& parameter, const Grid& grid) {
    switch (parameter.form) {
      case Parameter::Form::sampler: return "{sampler: {filter: nearest}}";
      case Parameter::Form::image: return add_image(signature, parameter, grid);
      case Parameter::Form::local_pointer:
        return parameter.size != 0 ? "{local: 256}" : "{local_bytes: 4096}";
      case Parameter::Form::global_pointer:
      case Parameter::Form::constant_pointer:
        return add_buffer(signature, parameter, shape_for(signature, parameter, grid), grid);
      case Parameter::Form::value: break;
    }
    if (!parameter.type) return fmt::format("\"{}[0]\"", add_buffer(signature, parameter, "1", grid));
    if (is_real(parameter.type->scalar())) return "0.5";
    return size_of(parameter.type->scalar()) > 1 && sounds_like_a_size(parameter.name) ? grid.side : "1";
  }

  /// A buffer gets room to spare unless each item keeps to its own element, so that a first run does not
  /// crash.
  std::string shape_for(const Signature& signature, const Parameter& parameter, const Grid& grid) const {
    const BufferReach reach = buffer_reach(program_.source(), signature.name, parameter.name);
    std::vector<std::string> extents(grid.rank, grid.side);
    const bool is_scarce = parameter.form == Parameter::Form::constant_pointer;
    if (reach == BufferReach::rows && grid.rank == 1 && !is_scarce) {
      extents.push_back(grid.side);
    } else if (reach != BufferReach::own_element && !is_scarce) {
      extents[0] = "16 * " + grid.side;
    }
    return yaml_list(extents);
  }

  /// Integers are safe as indices.
  static std::string random_data(const Type& type, const Grid& grid) {
    const auto is_real_slot = [](const Slot& slot) { return is_real(slot.scalar); };
    if (std::ranges::all_of(type.slots(), is_real_slot)) return "\"uniform(0, 1)\"";
    return fmt::format("\"randint(0, {})\"",
                       type.is_struct() || size_of(type.scalar()) == 1 ? "16" : grid.side);
  }

  std::string add_buffer(const Signature& signature, const Parameter& parameter, const std::string& shape,
                         const Grid& grid) {
    const Type type = parameter.type        ? *parameter.type
                      : parameter.size == 0 ? Scalar::u32
                                            : struct_of(parameter);
    const bool is_opaque = type.find_field("opaque") != nullptr;
    return add_memory(signature, parameter, type,
                      fmt::format("shape: {}, init: {}", shape, is_opaque ? "0" : random_data(type, grid)));
  }

  std::string add_image(const Signature& signature, const Parameter& parameter, const Grid& grid) {
    const auto uses = [&](const std::string& suffix) {
      const std::string call = (parameter.access == Access::read ? "read_image" : "write_image") + suffix;
      return kernel_mentions(program_.source(), signature.name, call);
    };
    const Type type(uses("ui") ? Scalar::u8 : uses("i") ? Scalar::i32 : Scalar::f32, 4);
    return add_memory(signature, parameter, type,
                      fmt::format("shape: {}, init: {}, image: raw", grid.extents(parameter.image_rank),
                                  random_data(type, grid)));
  }

  std::string add_memory(const Signature& signature, const Parameter& parameter, const Type& type,
                         const std::string& keys) {
    const bool is_alone = program_.signatures().size() == 1;
    const std::string name = fresh_name(is_alone ? parameter.name : signature.name + "_" + parameter.name);
    memory_ += fmt::format("  {}: {{type: {}, {}}}\n", name, type.name(), keys);
    if (parameter.access != Access::read && parameter.form != Parameter::Form::value)
      outputs_.emplace_back(name, type);
    return name;
  }

  Type struct_of(const Parameter& parameter) {
    if (const auto known = structs_.find(parameter.type_name); known != structs_.end()) return known->second;
    const std::optional<Type> declared = declared_struct(program_, parameter);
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
                              : fmt::format("#   - {{buffer: {}, equals: FORMULA}}\n", name);
    }
    return text;
  }

  BuiltProgram& program_;
  const DraftOptions& options_;
  std::set<std::string> names_;
  /// By whether the kernels have one dimension.
  std::map<bool, Side, std::greater<>> sides_;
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
