#include "source/macro_expansion.hpp"

#include "base/text.hpp"
#include "source/c_text.hpp"

#include <algorithm>
#include <deque>

namespace clpipe::core {
namespace {

struct MacroToken {
  std::string text;
  bool follows_blank = false;
  /// The macros that it came out of, which it does not call again.
  std::set<std::string> finished;
};
using MacroTokens = std::deque<MacroToken>;

MacroTokens macro_tokens(std::string_view text) {
  MacroTokens tokens;
  for (size_t at = 0, start = 0; (start = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;) {
    const std::string_view rest = text.substr(start);
    size_t length = std::max<size_t>(leading_word(rest).size(), rest.starts_with("##") ? 2 : 1);
    if (rest[0] == '"') length = std::min(rest.find('"', 1), rest.size() - 1) + 1;
    tokens.push_back({std::string(rest.substr(0, length)), start > at});
    at = start + length;
  }
  return tokens;
}

std::string spelling_of_tokens(const MacroTokens& tokens) {
  std::string text;
  for (const MacroToken& token : tokens)
    text += (token.follows_blank && !text.empty() ? " " : "") + token.text;
  return text;
}

/// Expands a text again and again, each time with another choice among the definitions of the macros that it
/// meets.
class MacroExpander {
 public:
  struct GiveUp {};

  explicit MacroExpander(const MacroDefinitions& macros) : macros_(macros) {}

  MacroTokens expand(MacroTokens input, size_t depth = 0) {
    constexpr size_t deepest = 100;
    if (depth > deepest) throw GiveUp();
    MacroTokens output;
    while (!input.empty()) {
      spend(1);
      MacroToken token = std::move(input.front());
      input.pop_front();
      const std::string* definition =
          token.finished.contains(token.text) ? nullptr : chosen_definition(token.text);
      const bool takes_arguments = definition != nullptr && definition->starts_with('(');
      if (definition == nullptr || (takes_arguments && (input.empty() || input.front().text != "("))) {
        output.push_back(std::move(token));
        continue;
      }
      const size_t body = takes_arguments ? definition->find(')') + 1 : 0;
      const Arguments arguments =
          takes_arguments ? take_arguments(definition->substr(1, body - 2), input) : Arguments();
      MacroTokens result = substitute(macro_tokens(definition->substr(body)), arguments, depth);
      for (MacroToken& each : result) {
        spend(1 + token.finished.size());
        each.finished.insert(token.finished.begin(), token.finished.end());
        each.finished.insert(token.text);
      }
      if (!result.empty()) result.front().follows_blank = token.follows_blank;
      input.insert(input.begin(), result.begin(), result.end());
    }
    return output;
  }

  /// False once every choice has been made.
  bool choose_again() {
    while (!choices_.empty() && choices_.back().definition == choices_.back().macro->second.end())
      choices_.pop_back();
    if (!choices_.empty()) ++choices_.back().definition;
    return !choices_.empty();
  }

 private:
  using Arguments = std::map<std::string, MacroTokens>;
  struct Choice {
    MacroDefinitions::const_iterator macro;
    /// The end stands for a macro that is not defined.
    std::set<std::string>::const_iterator definition;
  };

  void spend(size_t work) {
    constexpr size_t most_work = 100'000;
    work_ += work;
    if (work_ > most_work) throw GiveUp();
  }

  const std::string* chosen_definition(const std::string& name) {
    const auto macro = macros_.find(name);
    if (macro == macros_.end()) return nullptr;
    auto choice = std::ranges::find(choices_, macro, &Choice::macro);
    if (choice == choices_.end()) choice = choices_.insert(choice, {macro, macro->second.begin()});
    return choice->definition == macro->second.end() ? nullptr : &*choice->definition;
  }

  /// `input` starts with the `(` of a call.
  static Arguments take_arguments(const std::string& parameters, MacroTokens& input) {
    if (parameters.find("...") != std::string::npos) throw GiveUp();
    std::vector<MacroTokens> given(1);
    input.pop_front();
    for (int depth = 0; depth >= 0 && !input.empty(); input.pop_front()) {
      const std::string& text = input.front().text;
      depth += text == "(" ? 1 : text == ")" ? -1 : 0;
      if (depth == 0 && text == ",") {
        given.emplace_back();
      } else if (depth >= 0) {
        given.back().push_back(input.front());
      }
    }
    const std::vector<std::string_view> names = split(parameters, ',');
    Arguments arguments;
    for (size_t k = 0; k < std::min(names.size(), given.size()); ++k)
      arguments.emplace(trim(names[k]), given[k]);
    return arguments;
  }

  MacroTokens substitute(const MacroTokens& body, const Arguments& arguments, size_t depth) {
    const auto is_at = [&](size_t k, std::string_view text) {
      return k < body.size() && body[k].text == text;
    };
    MacroTokens result;
    // Whether the last token of `result` is the left side of a `##` that comes next.
    bool has_left_side = false;
    for (size_t k = 0; k < body.size(); ++k) {
      if (is_at(k, "##")) continue;
      const bool is_pasted_on = k > 0 && is_at(k - 1, "##");
      const bool follows_blank = body[k].follows_blank;
      MacroTokens part = {body[k]};
      if (is_at(k, "#") && k + 1 < body.size() && arguments.contains(body[k + 1].text)) {
        part = {{'"' + spelling_of_tokens(arguments.at(body[++k].text)) + '"'}};
      } else if (const auto argument = arguments.find(body[k].text); argument != arguments.end()) {
        part = is_pasted_on || is_at(k + 1, "##") ? argument->second : expand(argument->second, depth + 1);
      }
      const bool joins = is_pasted_on && has_left_side;
      has_left_side = joins || !part.empty();
      if (part.empty()) continue;
      part.front().follows_blank = follows_blank;
      if (joins) result.back().text += part.front().text;
      result.insert(result.end(), part.begin() + (joins ? 1 : 0), part.end());
    }
    return result;
  }

  const MacroDefinitions& macros_;
  /// In the order in which the macros were met.
  std::vector<Choice> choices_;
  size_t work_ = 0;
};

}  // namespace

std::optional<std::set<std::string>> possible_expansions(std::string_view text,
                                                         const MacroDefinitions& macros) try {
  MacroExpander expander(macros);
  std::set<std::string> texts;
  do {
    texts.insert(spelling_of_tokens(expander.expand(macro_tokens(text))));
  } while (expander.choose_again());
  return texts;
} catch (const MacroExpander::GiveUp&) {
  return std::nullopt;
}

}  // namespace clpipe::core
