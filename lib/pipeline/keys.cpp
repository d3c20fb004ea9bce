#include "pipeline/keys.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

using KeyList = std::vector<Key>;
constexpr bool needed = true;

KeyList operator+(KeyList first, const KeyList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

KeyList substitution_keys() {
  return {
      {"constants", "{expression}", "Values that are evaluated and given to the kernel source as macros."},
      {"defines", "{text}", "Macros pasted as written. false leaves one undefined, and true makes it 1."},
      {"types", "{type}", "Names for types, which the kernel source sees too."},
  };
}

KeyList declaration_keys() {
  return KeyList{
             {"include", "word|[word]",
              "Files of shared declarations. A later one wins, and this file over all."},
             {"params", "{param}", "Values that only the host sees. -p and sweeps can set them."},
             {"functions", "{expression}", "Named formulas, each under a key such as wave(x, t)."},
         } +
         substitution_keys() +
         KeyList{
             {"memory", "{memory}", "Buffers and images, by name."},
             {"kernels", "{kernel}", "Kernels by name, with their sources and default launches."},
         };
}

KeyList body_keys() {
  return {
      {"steps", "[step]", "Steps, in order."},
      {"streams", "{[step]}",
       "Named lists of steps that may overlap. The result is as if they ran in order."},
  };
}

KeyList pipeline_keys() {
  return KeyList{
             {"version", "expression", "The version of the file format: 1."},
             {"name", "text", "Names the cases in reports. The default is the file's stem."},
             {"description", "text", "What the pipeline is for."},
         } +
         declaration_keys() + body_keys() +
         KeyList{
             {"verify", "[check]", "Checks made after the last step."},
             {"sweep", "axes|[axes]",
              "Values to try, a case for each combination. A list of maps is their union."},
             {"across", "across", "Checks over the cases that differ only in one axis of the sweep."},
             {"seed", "expression", "Seeds uniform, normal and randint. The default is 0."},
             {"requires", "expression|[expression]",
              "Conditions on the device. If one is false, the case is skipped."},
             {"xfail", "text|xfail", "Why the checks are known to fail. If they pass, the case fails."},
             {"timeout", "expression", "Seconds allowed for one case."},
             {"backend", "=opencl|=cuda",
              "What runs the OpenCL C kernels, unless --backend says. The default is opencl."},
         };
}

KeyList launch_keys() {
  return {
      {"global", "expression|[expression]",
       "Work-items in each of up to three dimensions, dimension 0 first."},
      {"groups", "expression|[expression]", "Work-groups in each dimension, in place of global."},
      {"local", "expression|[expression]", "Work-items in a work-group, for each dimension."},
      {"offset", "expression|[expression]", "The first global id in each dimension."},
      {"args", "[argument]|{argument}", "Arguments, in order or by parameter name."},
      {"flops", "expression", "Floating-point operations in one launch, for the FLOP/s of bench and tune."},
      {"bytes", "expression", "Bytes that one launch reads and writes, for the GB/s of bench and tune."},
      {"shared_bytes", "expression", "Bytes of dynamic shared memory, for a CUDA kernel."},
      {"symbols", "{argument}", "Memory to copy to a CUDA kernel's __constant__ or __device__ variables."},
  };
}

KeyList kernel_keys() {
  return KeyList{
             {"file", "text|[text]", "OpenCL C or .cu files, joined in order, or one .spv module."},
             {"source", "text", "The kernel's text, in place of file."},
             {"language", "=opencl|=cuda", "OpenCL C or CUDA C++, if the files' extensions do not tell."},
             {"entry", "text", "The kernel function. The default is this kernel's key."},
             {"options", "text", "Options for the compiler."},
             {"include_dirs", "text|[text]", "Folders that #include looks in."},
         } +
         launch_keys() +
         KeyList{{"access", "{=read|=write|=read_write}",
                  "What the kernel does with a parameter, where its signature does not say."},
                 {"overlap", "=refuse|=allow",
                  "Whether arguments may overlap where OpenCL leaves that undefined."}} +
         substitution_keys();
}

constexpr Key format_key = {"format", "=npy|=table|=png|=raw|=npz",
                            "The file's format, if its extension does not tell."};

Section step_section(std::string_view id, std::string_view noun, const KeyList& own) {
  return {id, noun,
          own + KeyList{
                    {"when", "expression", "The step is passed over unless this is true."},
                    {"name", "text", "Names the step in messages and traces."},
                    {"timed", "flag", "false leaves the step out of benchmark times."},
                }};
}

std::vector<Section> step_sections() {
  const KeyList body = body_keys();
  return {
      step_section("run", "a 'run' step",
                   KeyList{{"run", "word", "Launches this kernel.", needed}} + launch_keys()),
      step_section("swap", "a 'swap' step",
                   {{"swap", "[word]", "Each of these names takes the next one's storage.", needed}}),
      step_section("copy", "a 'copy' step",
                   {{"copy", "expression|reinterpret", "Copies this buffer, image or region.", needed},
                    {"to", "expression|reinterpret", "The buffer or region to copy into.", needed}}),
      step_section("fill", "a 'fill' step",
                   {{"fill", "expression", "Sets the elements of this buffer or region.", needed},
                    {"with", "data", "The values to set.", needed}}),
      step_section("set", "a 'set' step", {{"set", "{expression}", "Assigns variables, in order.", needed}}),
      step_section("record", "a 'record' step",
                   {{"record", "{expression}", "Keeps named values in the case's result.", needed}}),
      step_section("verify", "a 'verify' step",
                   {{"verify", "[check]", "Checks made at this point.", needed}}),
      step_section("save", "a 'save' step",
                   {{"save", "expression|{expression}",
                     "Writes this buffer or region to a file, or named ones and values to a .npz.", needed},
                    {"to", "text", "The file to write.", needed},
                    format_key}),
      step_section("append", "an 'append' step",
                   {{"append", "{expression}", "Adds a row of named values to a table.", needed},
                    {"to", "text", "The table's file, which each case starts afresh.", needed}}),
      step_section("print", "a 'print' step",
                   {{"print", "text", "Prints a line. ${...} inserts a value or a region.", needed}}),
      step_section("loop", "a loop",
                   KeyList{{"loop", "expression|[expression]",
                            "Repeats for a count, a range(...) or a list of values.", needed},
                           {"as", "word", "Names the value of each pass."},
                           {"while", "expression",
                            "Is tested before each pass. If it still holds after the last, the case fails."},
                           {"until", "expression",
                            "Ends the loop after a pass. If it is never true, the case fails."}} +
                       body),
      step_section("group", "a group of steps", {{body[0].name, body[0].takes, body[0].description, needed}}),
      step_section("streams", "a 'streams' step",
                   {{body[1].name, body[1].takes, body[1].description, needed}}),
  };
}

std::vector<Section> check_sections() {
  const KeyList common = {{"name", "text", "Names the check in reports."},
                          {"when", "expression", "The check is made only if this is true."}};
  constexpr Key order_key = {"order", "=any", "Lets the elements, or the lines, come in any order."};
  return {
      {"comparison", "a 'buffer' check",
       KeyList{{"buffer", "expression", "The buffer or region to compare.", needed},
               {"equals", "data", "The values that it must hold.", needed},
               {"tolerance", "tolerance", "How far an element may be off. The default is not at all."},
               {"nan", "=equal", "Lets a NaN match a NaN."},
               order_key} +
           common},
      {"output", "an 'output' check",
       KeyList{{"output", "text", "What kernels must have printed so far in the case.", needed}, order_key} +
           common},
      {"across",
       "'across'",
       {{"axis", "word", "The axis in which the cases of a group differ.", needed},
        {"verify", "[assertion]", "Conditions on that axis and the recorded values, which are arrays.",
         needed}}},
      {"assertion", "an 'assert' check",
       KeyList{{"assert", "expression", "A condition that must hold.", needed}} + common},
      {"tolerance",
       "a tolerance",
       {{"abs", "expression", "The difference allowed."},
        {"rel", "expression", "The difference allowed, as a fraction of the expected value. It adds to abs."},
        {"ulp", "expression", "The distance allowed, in representable values."},
        {"norm", "expression",
         "Bounds the 2-norm of the difference over that of the expected. Stands alone."}}},
  };
}

std::vector<Section> value_sections() {
  return {
      {"xfail",
       "an 'xfail'",
       {{"when", "expression", "The checks are known to fail in the cases where this is true."},
        {"reason", "text", "Why they fail."}}},
      {"text_param", "a text param", {{"text", "text", "Text for ${...} to insert.", needed}}},
      {"vector",
       "a vector type",
       {{"vector", "word", "The type of each lane.", needed},
        {"width", "expression", "1, 2, 3, 4, 8 or 16.", needed}}},
      {"struct",
       "a struct type",
       {{"struct", "{word}", "The fields in order, each a type or an array such as int[4].", needed},
        {"packed", "flag", "true leaves no gaps between the fields."},
        {"align", "expression", "The struct's least alignment, in bytes."}}},
      {"repeat", "'repeat' data", {{"repeat", "values", "Scalars, cycled to fill the elements.", needed}}},
      {"text_data",
       "'text' data",
       {{"text", "text", "The UTF-8 bytes of this text, with no terminator.", needed}}},
      {"hex", "'hex' data", {{"hex", "text", "Bytes, as two hexadecimal digits each.", needed}}},
      {"fields", "'fields' data", {{"fields", "{data}", "Data for each field of a struct.", needed}}},
      {"file",
       "'file' data",
       {{"file", "text", "A .npy, .npz, .csv, .tsv, .txt, .png or raw file.", needed},
        format_key,
        {"array", "text", "Which array of a .npz archive, if it has several."},
        {"offset", "expression", "Bytes to pass over at the start of a raw file."},
        {"skip", "expression", "Numbers to pass over at the start of a table."},
        {"count", "expression", "Elements to read from a raw file or a table."},
        {"update", "flag", "false keeps --update from replacing an independent reference."}}},
      {"python",
       "'python' data",
       {{"python", "text", "A Python function, as module:function, that returns the values.", needed},
        {"args", "[python_argument]|{python_argument}", "Its arguments, in order or by keyword."}}},
      {"text_argument", "a 'text' argument", {{"text", "text", "Arrives as a string.", needed}}},
      {"local", "a 'local' argument", {{"local", "expression", "Elements of __local memory.", needed}}},
      {"local_bytes",
       "a 'local_bytes' argument",
       {{"local_bytes", "expression", "Bytes of __local memory.", needed}}},
      {"reinterpret",
       "a 'reinterpret' argument",
       {{"reinterpret", "expression", "The bytes of a buffer or region, whatever its type.", needed}}},
      {"sampler",
       "a 'sampler' argument",
       {{"sampler", "sampler_mode", "How the kernel reads an image.", needed}}},
      {"sampler_mode",
       "a sampler",
       {{"coords", "=pixel|=normalized", "What coordinates count. The default is pixel."},
        {"address", "=none|=clamp_to_edge|=clamp|=repeat|=mirrored_repeat",
         "What lies outside the image. The default is clamp_to_edge."},
        {"filter", "=nearest|=linear", "How pixels are blended. The default is nearest."}}},
  };
}

std::vector<Section> make_sections() {
  std::vector<Section> sections = {
      {"pipeline", "a pipeline", pipeline_keys()},
      {"included", "an included file", declaration_keys()},
      {"kernel", "a kernel", kernel_keys()},
      {"memory",
       "memory",
       {{"type", "word", "The type of each element."},
        {"shape", "expression|[expression]", "A count, or up to four extents with the last one fastest."},
        {"init", "data", "The contents at the start. Without it, memory is poisoned."},
        {"image", "=raw|=normalized",
         "Makes this an image, whose integers a kernel sees as they are or scaled."},
        {"layers", "flag", "true makes the image an array of images, along its first axis."},
        {"family", "expression", "Declares this many buffers, name[0], name[1] and so on."},
        {"as", "word", "Names a member's index, for the shape and the init of a family."}}},
  };
  for (const std::vector<Section>& more : {step_sections(), check_sections(), value_sections()}) {
    sections.insert(sections.end(), more.begin(), more.end());
  }
  return sections;
}

template <class Test>
bool any_key_named(std::string_view name, const Test& test) {
  return std::any_of(all_sections().begin(), all_sections().end(), [&](const Section& section) {
    const Key* key = section.find(name);
    return key != nullptr && test(*key);
  });
}

const Section* find_section(std::string_view id) {
  for (const Section& section : all_sections()) {
    if (section.id == id) return &section;
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> Key::choices() const {
  std::vector<std::string> words;
  for (const std::string_view part : split(takes, '=')) {
    if (part.data() != takes.data()) words.emplace_back(part.substr(0, part.find_first_of("|}")));
  }
  return words;
}

const Key* Section::find(std::string_view name) const {
  const auto found = std::find_if(keys.begin(), keys.end(), [&](const Key& key) { return key.name == name; });
  return found == keys.end() ? nullptr : &*found;
}

std::vector<std::string> Section::names() const {
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const Key& key : keys) names.emplace_back(key.name);
  return names;
}

const std::vector<Section>& all_sections() {
  static const std::vector<Section> sections = make_sections();
  return sections;
}

const std::vector<ValueForm>& all_forms() {
  static const std::vector<ValueForm> forms = {
      {"param", "expression|text_param"},
      {"type", "word|vector|struct"},
      {"values", "expression|[values]"},
      {"data", "values|repeat|text_data|hex|fields|file|python"},
      {"python_argument", "expression|[expression]|text_argument"},
      {"argument", "expression|null|[expression]|local|local_bytes|reinterpret|sampler|fields"},
      {"step", "run|swap|copy|fill|set|record|verify|save|append|print|loop|group|streams"},
      {"check", "comparison|assertion|output"},
      {"axis", "expression|[expression]"},
      {"axes", "{axis}"},
  };
  return forms;
}

const Section& section_of(std::string_view id) {
  const Section* section = find_section(id);
  if (section == nullptr) throw std::logic_error("the table of keys has no such section");
  return *section;
}

const std::vector<const Section*>& sections_in(std::string_view form) {
  static const auto by_form = [] {
    std::map<std::string_view, std::vector<const Section*>> found;
    for (const ValueForm& each : all_forms()) {
      for (const std::string_view id : split(each.takes, '|')) {
        if (const Section* section = find_section(id)) found[each.id].push_back(section);
      }
    }
    return found;
  }();
  return by_form.at(form);
}

bool is_any_key(std::string_view name) {
  return any_key_named(name, [](const Key&) { return true; });
}

bool takes_text(std::string_view name) {
  return name != "file" && name != "to" && name != "array" && name != "python" &&
         any_key_named(name, [](const Key& key) { return key.takes == "text"; });
}

bool takes_list(std::string_view name) {
  return any_key_named(
      name, [](const Key& key) { return key.takes == "data" || key.takes.find('[') != key.takes.npos; });
}

}  // namespace clpipe::core
