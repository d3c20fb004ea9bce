#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/text.hpp"
#include "pipeline/sections.hpp"

namespace clpipe::core {
namespace {

enum class NameKind : uint8_t { param, constant, define, type, memory, kernel, function };

struct KindWords {
  std::string_view key;
  std::string_view noun;
};
constexpr std::array<KindWords, 7> kind_words = {{{"params", "a param"},
                                                  {"constants", "a constant"},
                                                  {"defines", "a define"},
                                                  {"types", "a type"},
                                                  {"memory", "memory"},
                                                  {"kernels", "a kernel"},
                                                  {"functions", "a function"}}};

std::string_view noun_of(NameKind kind) { return kind_words[static_cast<size_t>(kind)].noun; }

/// Kernels have names of their own. Only kernel source sees a define, and it sees no param or memory.
bool share_names(NameKind one, NameKind other) {
  if (one == other) return true;
  // Only a type is called as a function is.
  if (one == NameKind::function || other == NameKind::function)
    return one == NameKind::type || other == NameKind::type;
  if (one == NameKind::kernel || other == NameKind::kernel) return false;
  if (other == NameKind::define) std::swap(one, other);
  return one != NameKind::define || other == NameKind::constant || other == NameKind::type;
}

struct Declared {
  NameKind kind = NameKind::param;
  YamlNode::Entry entry;
  const Layer* layer = nullptr;
  /// A second declaration of the name leaves it in doubt which is meant.
  bool is_ambiguous = false;
};

/// Picks the declaration that wins for each name.
class NameTable {
 public:
  explicit NameTable(Reader& reader) : reader_(reader) {}

  void add(const Layer& layer, bool substitutions_only) {
    for (const YamlNode::Entry& section : layer.map->entries) {
      const auto* words = std::find_if(kind_words.begin(), kind_words.end(), [&](const KindWords& each) {
        return each.key == section.key->text();
      });
      if (words == kind_words.end()) continue;
      const auto kind = static_cast<NameKind>(words - kind_words.begin());
      if (substitutions_only && (kind < NameKind::constant || kind > NameKind::type)) continue;
      const bool is_whole = reader_.mistakes.attempt([&] {
        for (const YamlNode::Entry& entry : reader_.map(*section.value, fmt::format("'{}'", words->key))) {
          claim({kind, entry, &layer});
        }
      });
      if (!is_whole || section.value->is_partial) reader_.pipeline.lost_declarations = true;
    }
  }

  /// Included files first, and each file in its own order.
  std::vector<Declared> winners() && {
    std::stable_sort(winners_.begin(), winners_.end(),
                     [](const Declared& a, const Declared& b) { return a.layer > b.layer; });
    return std::move(winners_);
  }

 private:
  void claim(const Declared& declared) {
    const YamlNode& key = *declared.entry.key;
    std::vector<size_t>& earlier = by_name_[name_before_parameters(key.text())];
    for (const size_t index : earlier) {
      Declared& other = winners_[index];
      if (!share_names(other.kind, declared.kind)) continue;
      if (other.layer != declared.layer) return;
      other.is_ambiguous = true;
      reader_.mistakes.error(key.where(),
                             fmt::format("'{}' is already declared as {}, on line {}", abridged(key.text()),
                                         noun_of(other.kind), other.entry.key->where().line()));
      return;
    }
    earlier.push_back(winners_.size());
    winners_.push_back(declared);
  }

  Reader& reader_;
  std::vector<Declared> winners_;
  std::unordered_map<std::string_view, std::vector<size_t>> by_name_;
};

void read_param(Reader& reader, const YamlNode& node, ValueDecl& param) {
  if (node.is_list()) {
    fail_input(node.where(), "a param has one value",
               {"to try several, list them under 'sweep'; for an array, declare memory with 'init'"});
  }
  if (!node.is_map()) {
    try {
      param.value = reader.expression(node, "a param");
    } catch (Error& error) {
      if (node.text().find_first_of("./") != std::string::npos &&
          node.text().find(' ') == std::string::npos) {
        error.add_note(fmt::format("if it is text, write {{text: {}}}", abridged(node.text())));
      }
      throw;
    }
    return;
  }
  const KeyedMap map(reader, node, section_of("text_param"));
  map.with("text", [&](const YamlNode& value) {
    param.value = PathSpec{reader.text(value, "'text'"), reader.folder};
  });
}

void read_constant(Reader& reader, const YamlNode& node, ValueDecl& constant) {
  if (node.is_map() && node.find("text") != nullptr) {
    fail_input(node.where(), "a constant is a number; text for the kernel source goes under 'defines'");
  }
  constant.value = reader.expression(node, "a constant");
}

void read_define(Reader& reader, const YamlNode& node, DefineDecl& define) {
  define.text = reader.text(node, "a define");
  const std::string key = define.name.text;
  if (key.find('(') == std::string::npos) return;
  define.name.text = name_before_parameters(key);
  define.parameters = key.substr(key.find('('));
  const std::string_view inside =
      trim(std::string_view(define.parameters).substr(1, define.parameters.size() - 2));
  const auto is_parameter = [](std::string_view part) {
    return is_identifier(trim(part)) || trim(part) == "...";
  };
  if (!key.ends_with(')') || (!inside.empty() && !std::ranges::all_of(split(inside, ','), is_parameter)))
    fail_input(define.name.where,
               fmt::format("a define's parameters are names, as in {}(x, y)", define.name.text));
}

SourceText part_of(const SourceText& whole, size_t begin, size_t end) {
  const std::vector<uint32_t> offsets = whole.file_offsets();
  return {whole.text.substr(begin, end - begin),
          {whole.where.file, offsets[begin], offsets[end] - offsets[begin]}};
}

TypeDecl::Member read_member(Reader& reader, const YamlNode::Entry& entry) {
  TypeDecl::Member member{reader.name(*entry.key, "a field")};
  if (!is_identifier(member.name.text)) {
    const bool is_array = member.name.text.ends_with(']');
    fail_input(member.name.where, fmt::format("'{}' cannot name a field", abridged(member.name.text)),
               {is_array ? "an array's length goes with its type, as in links: \"int[4]\""
                         : "use the name that the kernel's struct has"});
  }
  const SourceText& type = reader.scalar(*entry.value, "a field's type", "a name");
  const size_t open = type.text.find('[');
  if (open == std::string::npos) {
    member.type = reader.type_name(type);
    return member;
  }
  if (!type.text.ends_with(']') || type.text.find("][") != std::string::npos) {
    fail_input(type.where, "an array field has one length in brackets, as in int[4] or int[2 * 3]");
  }
  member.type = reader.type_name(part_of(type, 0, open));
  member.count = reader.expression(part_of(type, open + 1, type.text.size() - 1));
  return member;
}

void read_type(Reader& reader, const YamlNode& node, TypeDecl& type) {
  if (!node.is_map()) {
    type.type = reader.type_name(reader.scalar(node, "a type", "a name, a 'vector' or a 'struct'"));
    return;
  }
  const KeyedMap map(reader, node, reader.pick(node, "type", "a type"));
  map.with("vector", [&](const YamlNode& element) {
    TypeDecl::Vector vector{reader.type_name(reader.scalar(element, "'vector'", "a type's name"))};
    map.get("width", vector.width);
    type.type = std::move(vector);
  });
  map.with("struct", [&](const YamlNode& fields) {
    std::vector<TypeDecl::Member> members;
    if (reader.map(fields, "'struct'").empty())
      fail_input(fields.where(), "a struct needs at least one field");
    for (const YamlNode::Entry& entry : fields.entries) {
      reader.mistakes.attempt([&] { members.push_back(read_member(reader, entry)); });
    }
    type.type = std::move(members);
  });
  if (!map.has("struct")) return;
  map.get("packed", type.is_packed);
  map.get("align", type.alignment);
}

void read_memory(Reader& reader, const YamlNode& node, MemoryDecl& memory) {
  const KeyedMap map(reader, node, section_of("memory"));
  map.with("type", [&](const YamlNode& value) {
    if (value.is_map())
      fail_input(value.where(), "'type' takes a name; declare a vector or a struct under 'types'");
    memory.type = reader.type_name(reader.scalar(value, "'type'", "a type's name"));
  });
  map.get("shape", memory.shape, 4);
  map.with("init", [&](const YamlNode& value) { memory.init = read_data(reader, value, "'init'"); });
  memory.image = map.choice<ImageValues>("image");
  map.get("layers", memory.layers);
  map.get("family", memory.family);
  map.with("as", [&](const YamlNode& value) { memory.index = reader.new_name(value, "a member's index"); });
  if (!map.is_complete()) return;
  if (memory.layers && !map.has("image"))
    fail_input(map.key("layers")->where(),
               "'layers' is for an image; add 'image: raw' or 'image: normalized'");
  if (map.has("as") && !map.has("family"))
    fail_input(map.key("as")->where(), "'as' names the index of a member, so it needs 'family'");
}

Name declared_name(const Reader& reader, const Declared& declared) {
  const YamlNode& key = *declared.entry.key;
  // Neither is seen by expressions, so no word is reserved.
  const bool is_free =
      declared.kind == NameKind::kernel ||
      (declared.kind == NameKind::define && is_identifier(name_before_parameters(key.text())));
  return is_free ? reader.name(key, noun_of(declared.kind)) : reader.new_name(key, noun_of(declared.kind));
}

template <class Declaration>
void declare(Reader& reader, const Declared& declared, std::vector<Declaration>& into,
             void (*read)(Reader&, const YamlNode&, Declaration&)) {
  Declaration declaration{{declared.entry.key->text(), declared.entry.key->where()}};
  const size_t before = reader.mistakes.failure_count();
  // Uses of a name such as `my-buffer` fall apart into other names.
  if (!reader.mistakes.attempt([&] { declared_name(reader, declared); }))
    reader.pipeline.lost_declarations = true;
  reader.mistakes.attempt([&] {
    try {
      read(reader, *declared.entry.value, declaration);
    } catch (Error& error) {
      if (section_of("pipeline").find(declaration.name.text) != nullptr &&
          !declared.entry.value->is_scalar()) {
        error.add_note(fmt::format("at the top level, '{}' is not indented", declaration.name.text));
      }
      throw;
    }
  });
  declaration.broken = declared.is_ambiguous || reader.mistakes.failure_count() != before;
  into.push_back(std::move(declaration));
}

void declare_all(Reader& reader, const std::vector<Declared>& winners, Substitutions& substitutions) {
  const std::filesystem::path own_folder = reader.folder;
  for (const Declared& each : winners) {
    reader.folder = each.layer->folder;
    switch (each.kind) {
      case NameKind::param: declare(reader, each, reader.pipeline.params, read_param); break;
      case NameKind::constant: declare(reader, each, substitutions.constants, read_constant); break;
      case NameKind::define: declare(reader, each, substitutions.defines, read_define); break;
      case NameKind::type: declare(reader, each, substitutions.types, read_type); break;
      case NameKind::memory: declare(reader, each, reader.pipeline.memory, read_memory); break;
      case NameKind::kernel: declare(reader, each, reader.pipeline.kernels, read_kernel); break;
      case NameKind::function: break;
    }
  }
  reader.folder = own_folder;
}

}  // namespace

void read_declarations(Reader& reader, const std::vector<Layer>& layers) {
  NameTable names(reader);
  for (const Layer& layer : layers) names.add(layer, false);
  const std::vector<Declared> winners = std::move(names).winners();
  std::vector<YamlNode::Entry> functions;
  for (const Declared& each : winners) {
    if (each.kind == NameKind::function) functions.push_back(each.entry);
    if (each.kind == NameKind::memory && each.entry.value->find("family") != nullptr)
      reader.families.insert(each.entry.key->text());
  }
  read_functions(reader, functions);
  declare_all(reader, winners, reader.pipeline.substitutions);
}

Substitutions read_substitutions(Reader& reader, const YamlNode& kernel) {
  const Layer layer{&kernel, reader.folder};
  NameTable names(reader);
  names.add(layer, true);
  Substitutions substitutions;
  declare_all(reader, std::move(names).winners(), substitutions);
  return substitutions;
}

}  // namespace clpipe::core
