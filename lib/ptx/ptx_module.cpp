#include "ptx/ptx_module.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

constexpr size_t absent = std::string_view::npos;

bool is_ptx_word_character(char c) { return is_word_character(c) || c == '$' || c == '%'; }

std::string_view leading_ptx_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_ptx_word_character) - text.begin());
}

size_t leading_number(std::string_view text) {
  size_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// A statement ends at a semicolon, or at a closing brace unless that ends an initialiser.
size_t statement_length(std::string_view code) {
  bool has_initialiser = false;
  for (size_t at = 0, depth = 0; at < code.size(); ++at) {
    const char c = code[at];
    if (c == '"') at = std::min(code.find('"', at + 1), code.size());
    if (c == '{') ++depth;
    if (c == '}' && depth > 0) --depth;
    has_initialiser = has_initialiser || (c == '=' && depth == 0);
    if (depth == 0 && (c == ';' || (c == '}' && !has_initialiser))) return at + 1;
  }
  return code.size();
}

/// `rest` follows `.func` or `.entry`, up to the body.
void read_heading(std::string_view rest, PtxItem& item) {
  const auto take_bracketed = [&]() -> std::optional<std::string_view> {
    rest = trim(rest);
    const size_t close = rest.find(')');
    if (!rest.starts_with('(') || close == absent) return std::nullopt;
    return std::exchange(rest, trim(rest.substr(close + 1))).substr(1, close - 1);
  };
  // A function's result comes before its name.
  take_bracketed();
  item.name = leading_ptx_word(rest);
  rest.remove_prefix(item.name.size());
  item.parameters = take_bracketed();
  if (item.name.empty()) item.kind = PtxItem::Kind::unknown;
}

PtxItem read_statement(std::string_view text) {
  using Kind = PtxItem::Kind;
  PtxItem item{.text = text};
  const std::string_view head = text.substr(0, text.find_first_of("{=;"));
  if (text.ends_with('}') && head.size() + 2 <= text.size())
    item.body = text.substr(head.size() + 1, text.size() - head.size() - 2);
  std::string_view rest = head;
  for (; rest.starts_with('.'); rest = trim(rest)) {
    const std::string_view word = leading_ptx_word(rest.substr(1));
    rest.remove_prefix(word.size() + 1);
    if (word == "func" || word == "entry") {
      item.kind = word == "func" ? Kind::function : Kind::entry;
      read_heading(rest, item);
    } else if (word == "section" || word == "metadata_section") {
      item.kind = Kind::section;
      item.name = trim(rest);
    } else if (word == "global" || word == "const" || word == "shared") {
      item.kind = Kind::variable;
      item.name = declared_name(head);
    } else if (word == "pragma" || word == "alias") {
      item.kind = Kind::directive;
      item.name = word;
    } else if (word == "visible" || word == "weak" || word == "extern" || word == "common") {
      continue;
    }
    break;
  }
  return item;
}

}  // namespace

std::vector<std::string_view> PtxItem::parameter_list() const {
  return trim(parameters.value_or("")).empty() ? std::vector<std::string_view>() : split(*parameters, ',');
}

std::vector<PtxItem> parse_ptx(std::string_view code) {
  std::vector<PtxItem> items;
  for (code = trim(code.substr(0, code.find('\0'))); !code.empty();
       code = trim(code.substr(items.back().text.size()))) {
    const std::string_view word = leading_ptx_word(code.substr(1));
    if (word == "version" || word == "target" || word == "address_size" || word == "file") {
      items.push_back({PtxItem::Kind::directive, word, code.substr(0, code.find('\n'))});
    } else {
      items.push_back(read_statement(code.substr(0, statement_length(code))));
    }
  }
  return items;
}

void for_each_ptx_word(std::string_view text, FunctionRef<void(std::string_view)> visit) {
  while (!text.empty()) {
    const std::string_view word = leading_ptx_word(text);
    if (!word.empty()) visit(word);
    text.remove_prefix(std::max<size_t>(word.size(), 1));
  }
}

std::string_view declared_name(std::string_view declaration) {
  std::string_view last;
  for_each_ptx_word(declaration.substr(0, declaration.find('[')),
                    [&](std::string_view word) { last = word; });
  return last;
}

size_t declared_bytes(std::string_view declaration) {
  size_t bits = 0;
  for_each_ptx_word(declaration, [&](std::string_view word) {
    if (bits == 0 && word.find_first_of("busf") == 0) bits = leading_number(word.substr(1));
  });
  const size_t open = declaration.find('[');
  return bits / 8 * (open == absent ? 1 : leading_number(declaration.substr(open + 1)));
}

}  // namespace clpipe::core
