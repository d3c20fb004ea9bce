#include "source/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "base/diagnostic.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

struct OptionWord {
  std::string_view spelled;
  /// Without its quotes, as a shell would give it.
  std::string value;
};

bool is_option_gap(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

/// The length of the `'a'` or `'\n'` that `text` starts with, or 0. Its quotes belong to the value.
size_t character_literal(std::string_view text) {
  const size_t length = text.starts_with("'\\") ? 4 : 3;
  return text.size() >= length && text[0] == '\'' && text[length - 1] == '\'' ? length : 0;
}

OptionWord next_option(std::string_view text, const Location& where) {
  OptionWord word;
  char quote = 0;
  size_t at = 0;
  for (; at < text.size() && (quote != 0 || !is_option_gap(text[at])); ++at) {
    const char c = text[at];
    const size_t literal = quote == 0 && word.value.ends_with('=') ? character_literal(text.substr(at)) : 0;
    if (literal > 0) {
      word.value += text.substr(at, literal);
      at += literal - 1;
    } else if (c == '\\' && at + 1 < text.size() && (text[at + 1] == '"' || text[at + 1] == ' ')) {
      word.value += text[++at];
    } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
      quote = quote == 0 ? c : '\0';
    } else {
      word.value += c;
    }
  }
  if (quote != 0) fail_input(where, fmt::format("the options have a {} that is never closed", quote));
  word.spelled = text.substr(0, at);
  return word;
}

std::vector<OptionWord> option_words(std::string_view text, const Location& where) {
  std::vector<OptionWord> words;
  while (!text.empty()) {
    if (!is_option_gap(text.front())) words.push_back(next_option(text, where));
    text.remove_prefix(is_option_gap(text.front()) ? 1 : words.back().spelled.size());
  }
  return words;
}

ProgramSpec::Substitution macro_option(const ProgramSpec& spec, char letter, const std::string& operand) {
  const std::string_view name = leading_word(operand);
  if (name.empty()) {
    fail_input(spec.options_where, fmt::format("-{} needs the name of a macro, not '{}'", letter, operand));
  }
  const auto taken = std::ranges::find(spec.substitutions, name, &ProgramSpec::Substitution::name);
  if (taken != spec.substitutions.end()) {
    fail_input(
        spec.options_where,
        fmt::format("the pipeline already sets '{}'; remove -{}{} from the options", name, letter, operand),
        taken->where.file ? std::vector{"it is set at " + taken->where.brief()} : std::vector<std::string>{});
  }
  if (letter == 'U') return {std::string(name), std::nullopt, spec.options_where};
  const size_t equals = operand.find('=');
  return {operand.substr(0, equals), equals == std::string::npos ? "1" : operand.substr(equals + 1),
          spec.options_where};
}

}  // namespace

BuildOptions read_options(const ProgramSpec& spec) {
  BuildOptions options;
  const std::vector<OptionWord> words = option_words(spec.options, spec.options_where);
  for (size_t k = 0; k < words.size(); ++k) {
    const std::string& word = words[k].value;
    if (!word.starts_with("-D") && !word.starts_with("-U") && !word.starts_with("-I")) {
      options.for_driver += (options.for_driver.empty() ? "" : " ") + std::string(words[k].spelled);
      options.reads_files = options.reads_files || word.starts_with("-i") || word.starts_with("--include") ||
                            word.starts_with("--pre-include") || word.starts_with('@');
      continue;
    }
    if (word.size() == 2 && k + 1 == words.size()) {
      fail_input(spec.options_where, fmt::format("the options end with {}, which needs a value", word));
    }
    const std::string operand = word.size() > 2 ? word.substr(2) : words[++k].value;
    if (word[1] == 'I') {
      options.include_dirs.push_back(std::filesystem::path(spec.options_where.path()).parent_path() /
                                     operand);
    } else {
      options.macros.push_back(macro_option(spec, word[1], operand));
    }
  }
  return options;
}

}  // namespace clpipe::core
