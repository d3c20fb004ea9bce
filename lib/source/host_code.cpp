#include "source/host_code.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

using WordSet = std::set<std::string, std::less<>>;

bool has_any_word(std::string_view text, const WordSet& words) {
  while (!text.empty()) {
    const std::string_view word = leading_word(text);
    if (words.contains(word)) return true;
    text.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  return false;
}

void add_words(std::string_view text, WordSet& words) {
  while (!text.empty()) {
    const std::string_view word = leading_word(text);
    if (!word.empty()) words.emplace(word);
    text.remove_prefix(std::max<size_t>(word.size(), 1));
  }
}

/// The words that put a declaration on the device, and the macros that lead to one.
WordSet device_words(const std::vector<std::string>& codes) {
  WordSet words = {"__global__", "__device__", "__constant__", "__shared__", "__managed__", "constexpr"};
  for (size_t known = 0; std::exchange(known, words.size()) != words.size();) {
    for (const std::string& code : codes) {
      for (const Directive& directive : directives_of(code)) {
        if (directive.name == "define" && has_any_word(directive.rest, words))
          words.emplace(leading_word(directive.rest));
      }
    }
  }
  return words;
}

/// `template <...>` is passed over.
std::string_view without_template_heading(std::string_view head) {
  while (leading_word(head) == "template" && trim(head.substr(leading_word(head).size())).starts_with('<')) {
    size_t at = head.find('<');
    for (int depth = 0;
         at < head.size() && (depth += (head[at] == '<' ? 1 : 0) - (head[at] == '>' ? 1 : 0)) > 0;)
      ++at;
    if (at >= head.size()) break;
    head = trim(head.substr(at + 1));
  }
  return head;
}

/// The name that a plain class, typedef or alias declares. It is empty for any other declaration, and for a
/// specialisation, which counts without being named.
std::string_view declared_type(std::string_view head) {
  const std::string_view text = without_template_heading(head);
  const std::string_view keyword = leading_word(text);
  const std::string_view rest = trim(text.substr(keyword.size()));
  const std::string_view name = leading_word(rest);
  const std::string_view after = trim(rest.substr(name.size()));
  if (keyword == "using") return after.starts_with('=') ? name : "";
  if (keyword == "struct" || keyword == "class") {
    const bool opens = after.starts_with('{') || (after.starts_with(':') && !after.starts_with("::"));
    return after.empty() || (opens && after.ends_with('}')) ? name : "";
  }
  if (keyword != "typedef" || rest.find_first_of("({[") != std::string_view::npos ||
      rest.find(',', rest.rfind('>') + 1) != std::string_view::npos)
    return "";
  return rest.substr(rest.find_last_of(" \t\n*&>") + 1);
}

/// A type or a macro. What it names is in use only if it is.
struct Definition {
  std::string name;
  std::string text;
  /// Its place in the file; empty for a macro, which stays.
  size_t begin = 0;
  size_t end = 0;
};

class HostCodeBlanker {
 public:
  /// `code` is `text` without its comments.
  HostCodeBlanker(std::string& text, std::string code, const WordSet& device_words, bool deletes_functions)
      : text_(text),
        code_(std::move(code)),
        device_words_(device_words),
        deletes_functions_(deletes_functions) {
    for (const Directive& directive : directives_of(code_)) {
      if (directive.name == "define")
        definitions_.push_back({std::string(leading_word(directive.rest)), std::string(directive.rest)});
      const size_t start = code_.find_last_of("#%", directive.name.data() - code_.data());
      std::fill_n(&code_[start], std::min(code_.find('\n', start), code_.size()) - start, ' ');
    }
    for (size_t at = 0; (at = code_.find_first_of("\"'", at)) != std::string::npos; ++at) {
      // An apostrophe between digits only parts them.
      if (code_[at] == '\'' && at > 0 && code_[at - 1] >= '0' && code_[at - 1] <= '9') continue;
      const char quote = code_[at];
      for (++at; at < code_.size() && code_[at] != quote && code_[at] != '\n'; ++at) {
        if (code_[at] == '\\' && at + 1 < code_.size()) code_[at++] = '_';
        code_[at] = '_';
      }
    }
    join_into_words();
  }

  void blank_functions_and_variables() {
    walk(0, text_.size(), false);
    for (; !deleted_at_.empty(); deleted_at_.pop_back()) text_.insert(deleted_at_.back(), "=delete;");
  }

  /// Adds the words of the code that is left, outside its definitions.
  void add_used_words(WordSet& used) const {
    std::string rest = code_;
    for (const Definition& each : definitions_) std::fill(&rest[each.begin], &rest[each.end], ' ');
    add_words(rest, used);
  }

  void follow_definitions(WordSet& used) const {
    for (const Definition& each : definitions_) {
      if (used.contains(each.name)) add_words(each.text, used);
    }
  }

  void blank_unused_types(const WordSet& used) {
    for (const Definition& each : definitions_) {
      if (!used.contains(each.name)) blank(each.begin, each.end);
    }
  }

 private:
  /// Makes one word of `__align__(16)`, which is no function, and of `std::size_t`, which is no class.
  void join_into_words() {
    for (size_t at = 0; at < code_.size();) {
      const std::string_view rest = std::string_view(code_).substr(at);
      const std::string_view word = leading_word(rest);
      size_t end = at + std::max<size_t>(word.size(), 1);
      if (word == "__align__" || word == "alignas" || word == "__attribute__") {
        end = closing(std::min(code_.find('(', at), code_.size() - 1), '(', ')') + 1;
        std::replace_if(&code_[at], &code_[end], [](char each) { return each != '\n'; }, '_');
      } else if (rest.starts_with("std::") && leading_word(rest.substr(5)).ends_with("_t")) {
        code_.replace(end, 2, "__");
      }
      at = end;
    }
  }

  /// Walks the declarations of a file, a namespace or a class.
  void walk(size_t begin, size_t end, bool is_class) {
    for (size_t start = begin, at = begin; (at = code_.find_first_of("({;", at)) < end; ++at) {
      if (code_[at] == '(') {
        at = closing(at, '(', ')');
        continue;
      }
      const std::string_view head = trim(std::string_view(code_).substr(start, at - start));
      const std::string_view declarator = without_template_heading(head);
      const size_t open = at;
      if (code_[open] == '{') at = std::min(closing(open, '{', '}'), end - 1);
      if (code_[open] == '{' && is_namespace(declarator)) {
        walk(open + 1, at, false);
      } else if (code_[open] == '{' && is_type(declarator)) {
        if (!has_word(declarator, "enum")) walk(open + 1, at, true);
        continue;
      } else if (code_[open] == '{' && !is_function(declarator)) {
        // These braces hold an initialiser, and the declaration goes on.
        continue;
      } else if (is_host_code(head, code_[open] == '{', is_class)) {
        // Only the host destroys a kernel's argument, so a destructor may be the host's.
        const bool deletes =
            deletes_functions_ && code_[open] == '{' && head.find('~') == std::string_view::npos;
        if (deletes) deleted_at_.push_back(start_of_body(start, open));
        blank(deletes ? deleted_at_.back() : is_class ? after_label(start, open) : start, at + 1);
      } else if (!is_class && !declared_type(head).empty() && !has_any_word(head, device_words_)) {
        definitions_.push_back({std::string(declared_type(head)), std::string(head), start, at + 1});
      }
      start = at + 1;
    }
  }

  /// The colon before a constructor's initialisers, or else `open`.
  size_t start_of_body(size_t start, size_t open) const {
    for (size_t at = code_.find('(', start); at < open; ++at) {
      if (code_[at] == '(') at = closing(at, '(', ')');
      if (code_[at] == ':' && code_[at - 1] != ':' && code_[at + 1] != ':') return at;
    }
    return open;
  }
  size_t closing(size_t at, char open, char close) const {
    for (int depth = 0;
         at + 1 < code_.size() && (depth += (code_[at] == open ? 1 : 0) - (code_[at] == close ? 1 : 0)) > 0;)
      ++at;
    return at;
  }

  /// Just past a `public:` or the like, if one lies between the two.
  size_t after_label(size_t start, size_t end) const {
    const std::string_view head = std::string_view(code_).substr(start, end - start);
    const std::string_view word = leading_word(trim(head));
    return word == "public" || word == "private" || word == "protected" ? start + head.find(':') + 1 : start;
  }

  static bool is_namespace(std::string_view head) {
    return has_word(head, "namespace") || (head.starts_with("extern") && head.ends_with('"'));
  }

  static bool is_type(std::string_view head) {
    static const WordSet words = {"struct", "class", "union", "enum"};
    return has_any_word(head, words) && !head.ends_with(')') && !head.ends_with("const") &&
           head.find_first_of("={") == std::string_view::npos;
  }

  static bool is_function(std::string_view head) {
    const size_t bracket = head.find('(');
    return bracket != std::string_view::npos && (head.find('=') > bracket || has_word(head, "operator"));
  }

  bool is_host_code(std::string_view head, bool has_body, bool is_class) const {
    static const WordSet lasting = {"typedef", "using", "static_assert", "struct", "class",
                                    "union",   "enum",  "namespace",     "concept"};
    if (head.empty() || has_any_word(head, device_words_)) return false;
    if (has_body) return true;
    const std::string_view declarator = without_template_heading(head);
    if (is_class || has_any_word(declarator.substr(0, declarator.find('(')), lasting)) return false;
    // A line that is only a macro's call may declare anything.
    if (trim(declarator.substr(leading_word(declarator).size())).starts_with('(')) return false;
    const bool is_constant =
        has_word(declarator, "const") && declarator.find('=') != std::string_view::npos &&
        !is_function(declarator) &&
        declarator.substr(0, declarator.find('=')).find_first_of("*:[") == std::string_view::npos;
    return !is_constant;
  }

  /// Directives and comments stay, since they are blank in the code.
  void blank(size_t begin, size_t end) {
    for (size_t at = begin; at < end; ++at) {
      if (code_[at] != ' ' && code_[at] != '\n' && text_[at] != '\n') text_[at] = code_[at] = ' ';
    }
  }

  std::string& text_;
  /// With directives blanked, and literals filled with underscores.
  std::string code_;
  const WordSet& device_words_;
  bool deletes_functions_;
  std::vector<size_t> deleted_at_;
  std::vector<Definition> definitions_;
};

}  // namespace

bool blank_host_code(const std::vector<std::string*>& texts, const std::vector<std::string>& entry_points,
                     bool deletes_functions) {
  std::vector<std::string> before;
  std::vector<std::string> codes;
  for (const std::string* text : texts) codes.push_back(without_comments(before.emplace_back(*text)));
  const WordSet words = device_words(codes);
  std::vector<HostCodeBlanker> files;
  WordSet used;
  add_words(join(entry_points, " "), used);
  for (size_t k = 0; k < texts.size(); ++k) {
    files.emplace_back(*texts[k], codes[k], words, deletes_functions).blank_functions_and_variables();
    files.back().add_used_words(used);
  }
  for (size_t known = 0; std::exchange(known, used.size()) != used.size();) {
    for (const HostCodeBlanker& file : files) file.follow_definitions(used);
  }
  for (HostCodeBlanker& file : files) {
    if (!deletes_functions) file.blank_unused_types(used);
  }
  return !std::ranges::equal(texts, before, {}, [](const std::string* text) { return *text; });
}

}  // namespace clpipe::core
