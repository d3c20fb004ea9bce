#include "ptx/opencl_rewrite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "ptx/ptx_module.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

constexpr size_t register_count = sizeof(LaunchRegisters) / sizeof(int32_t);
constexpr std::string_view register_prefix = "%envreg";
constexpr const char* uses_images = "it uses images or samplers";

/// The pattern once for each register, with its number as {0} and its offset as {1}.
std::string for_each_register(const char* pattern, std::string_view separator) {
  std::vector<std::string> parts;
  for (size_t k = 0; k < register_count; ++k)
    parts.push_back(fmt::format(fmt::runtime(pattern), k, k * sizeof(int32_t)));
  return join(parts, separator);
}

bool points_to(std::string_view parameter, std::string_view space) {
  return has_word(parameter, "ptr") && parameter.find(space) != std::string_view::npos;
}

bool is_image_word(std::string_view word) {
  return word == "texref" || word == "surfref" || word == "samplerref";
}

/// Why the item cannot run on CUDA, whatever it refers to.
std::optional<std::string> own_refusal(const PtxItem& item) {
  std::optional<std::string> reason;
  for_each_ptx_word(item.text, [&](std::string_view word) {
    // A name of the user's may be the same word, but has no dot before it.
    if (word.data() != item.text.data() && word.data()[-1] == '.' && is_image_word(word))
      reason = uses_images;
    if (word.starts_with(register_prefix) && word.size() != register_prefix.size() + 1)
      reason = fmt::format("it reads the register {}, which only the OpenCL driver sets", word);
  });
  return reason;
}

class OpenClRewriter {
 public:
  explicit OpenClRewriter(std::string_view ptx) : code_(without_comments(ptx)), items_(parse_ptx(code_)) {}

  RewrittenPtx rewrite() {
    const auto unknown = std::ranges::find(items_, PtxItem::Kind::unknown, &PtxItem::kind);
    if (unknown != items_.end()) log_detail("this PTX is unknown: {}", unknown->text);
    if (items_.empty() || items_.front().name != "version" || unknown != items_.end())
      fail_unsupported({},
                       "OpenCL C cannot run on CUDA here: the driver's compiler gives code in a form that "
                       "clpipe does not know");
    survey();
    RewrittenPtx result;
    for (const PtxItem& item : items_) {
      const auto refusal = refusals_.find(item.name);
      const bool is_declaration = item.kind != PtxItem::Kind::directive;
      if (is_declaration && refusal != refusals_.end()) {
        if (item.kind == PtxItem::Kind::entry) result.refused.emplace(item.name, refusal->second);
      } else if (item.kind != PtxItem::Kind::section) {
        result.text += rewritten(item) + "\n";
      }
    }
    // A pointer may lead either to an argument or to one of the program's own tables, so all of them move.
    if (has_constant_pointers_) result.text = replace_all(result.text, ".const", ".global");
    result.text = replace_all(result.text, register_prefix, "%clpipe_register");
    return result;
  }

 private:
  void survey() {
    for (const PtxItem& item : items_) {
      if (item.kind == PtxItem::Kind::function && item.body) functions_.insert(item.name);
      if (item.kind == PtxItem::Kind::function && item.text.find(register_prefix) != std::string_view::npos)
        passes_registers_ = true;
      for (const std::string_view parameter : item.parameter_list())
        has_constant_pointers_ |= points_to(parameter, ".const");
    }
    for (const PtxItem& item : items_) {
      if (item.kind == PtxItem::Kind::directive || item.kind == PtxItem::Kind::section) continue;
      if (const std::optional<std::string> reason = own_refusal(item)) refusals_.emplace(item.name, *reason);
      if (item.kind != PtxItem::Kind::function || functions_.contains(item.name)) continue;
      // OpenCL's formats for vectors crash CUDA's printf.
      refusals_.emplace(item.name,
                        item.name == "vprintf"
                            ? "it calls printf"
                            : fmt::format("it calls {}, which only the OpenCL driver has", item.name));
    }
    for (size_t known = 0; std::exchange(known, refusals_.size()) != refusals_.size();) {
      for (const PtxItem& item : items_) inherit_refusal(item);
    }
  }

  void inherit_refusal(const PtxItem& item) {
    if (item.kind == PtxItem::Kind::directive || item.kind == PtxItem::Kind::section ||
        refusals_.contains(item.name))
      return;
    for_each_ptx_word(item.text, [&](std::string_view word) {
      // A word beside a point is part of an instruction, as in `add.s32`, whatever a kernel is called.
      const size_t at = word.data() - item.text.data();
      if (item.text.substr(0, at).ends_with('.') || item.text.substr(at + word.size()).starts_with('.'))
        return;
      if (const auto found = refusals_.find(word); found != refusals_.end())
        refusals_.emplace(item.name, found->second);
    });
  }

  std::string rewritten(const PtxItem& item) const {
    if (item.kind == PtxItem::Kind::directive && item.name == "target") {
      // The other words are about images and debugging.
      return std::string(item.text.substr(0, item.text.find(',')));
    }
    if (item.kind == PtxItem::Kind::directive && item.name == "address_size")
      return fmt::format("{}\n.extern .shared .align {} .b8 clpipe_shared[];", item.text, local_alignment);
    if (item.kind == PtxItem::Kind::entry) return rewritten_entry(item);
    if (item.kind != PtxItem::Kind::function || !passes_registers_) return std::string(item.text);
    const std::vector<std::string_view> own = item.parameter_list();
    std::vector<std::string> parameters(own.begin(), own.end());
    parameters.push_back(for_each_register(".reg .b32 %envreg{0}", ", "));
    return assembled(item, parameters, with_registers_passed(item.body.value_or("")));
  }

  std::string rewritten_entry(const PtxItem& item) const {
    std::vector<std::string> parameters;
    std::string body = with_registers_passed(item.body.value_or(""));
    for (const std::string_view parameter : item.parameter_list()) {
      const bool is_local = points_to(parameter, ".shared");
      if (is_local) body = with_base_added(body, declared_name(parameter));
      parameters.push_back(is_local || points_to(parameter, ".const")
                               ? fmt::format(".param .u64 {}", declared_name(parameter))
                               : std::string(parameter));
    }
    parameters.push_back(fmt::format(".param .align 4 .b8 clpipe_registers[{}]", sizeof(LaunchRegisters)));
    const std::string prologue =
        "\n.reg .b64 %clpipe_base;\nmov.u64 %clpipe_base, clpipe_shared;\n" +
        for_each_register(".reg .b32 %envreg{0};\nld.param.b32 %envreg{0}, [clpipe_registers+{1}];", "\n");
    return assembled(item, parameters, prologue + body);
  }

  /// The item with other parameters and another body, and all else as it was.
  static std::string assembled(const PtxItem& item, const std::vector<std::string>& parameters,
                               const std::string& body) {
    const char* const name_end = item.name.data() + item.name.size();
    const char* const after =
        item.parameters ? item.parameters->data() + item.parameters->size() + 1 : name_end;
    const char* const head_end = item.body ? item.body->data() : item.text.data() + item.text.size();
    return fmt::format("{}({}){}{}", std::string_view(item.text.data(), name_end), join(parameters, ",\n"),
                       std::string_view(after, head_end), item.body ? body + "}" : "");
  }

  /// Follows each load of a __local parameter with the sum that makes its offset an address.
  static std::string with_base_added(std::string body, std::string_view parameter) {
    for (size_t at = find_word(body, parameter); at != std::string::npos;
         at = find_word(body, parameter, at + 1)) {
      const size_t start = body.rfind('\n', at) + 1;
      const size_t end = body.find(';', at);
      std::vector<std::string_view> words;
      for_each_ptx_word(std::string_view(body).substr(start, end - start),
                        [&](std::string_view word) { words.push_back(word); });
      if (words.size() != 5 || words[0] != "ld" || words[1] != "param" || !words[2].ends_with("64"))
        fail_unsupported({},
                         "this OpenCL C cannot run on CUDA: it reads a __local parameter in a way that "
                         "clpipe does not know");
      body.insert(end + 1, fmt::format("\nadd.u64 {0}, {0}, %clpipe_base;", words[3]));
    }
    return body;
  }

  /// Adds the registers to the arguments of each call, which has the form `call (result), name,
  /// (arguments);`.
  std::string with_registers_passed(std::string_view body) const {
    std::string text;
    const char* copied = body.data();
    for_each_ptx_word(passes_registers_ ? body : "", [&](std::string_view word) {
      if (!functions_.contains(word)) return;
      const size_t at = word.data() - body.data();
      const size_t start = body.find_last_of(";{}", at) + 1;
      if (!has_word(body.substr(start, at - start), "call") || word.data()[-1] == '.') return;
      const std::string_view rest = body.substr(at + word.size(), body.find(';', at) - at - word.size());
      const size_t open = rest.find('(');
      const std::string_view own =
          open == std::string_view::npos ? "" : trim(rest.substr(open + 1, rest.rfind(')') - open - 1));
      text.append(copied, rest.data());
      text += fmt::format(", ({}{}{})", own, own.empty() ? "" : ", ", for_each_register("%envreg{0}", ", "));
      copied = rest.data() + rest.size();
    });
    return text.append(copied, body.data() + body.size());
  }

  std::string code_;
  std::vector<PtxItem> items_;
  /// Those that have a body.
  std::set<std::string_view> functions_;
  /// By the name of a kernel, a function or a variable.
  std::map<std::string_view, std::string> refusals_;
  /// Some function reads a register, so every function is given them all.
  bool passes_registers_ = false;
  bool has_constant_pointers_ = false;
};

}  // namespace

RewrittenPtx rewrite_opencl_ptx(std::string_view ptx) { return OpenClRewriter(ptx).rewrite(); }

}  // namespace clpipe::core
