#include "source/conditionals.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const std::string_view word = leading_word(text);
    if (!word.empty()) words.push_back(word);
    text.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  return words;
}

bool is_number_word(std::string_view word) { return word[0] >= '0' && word[0] <= '9'; }

class ConditionalScanner {
 public:
  ConditionalScanner(const GatheredSource& source, const ProgramSpec& spec) : source_(source) {
    for (const auto& piece : source.pieces)
      units_.emplace_back(&piece.unit, directives_of(piece.unit.code()));
    for (const auto& header : source.headers)
      units_.emplace_back(&header.unit, directives_of(header.unit.code()));
    for (const ProgramSpec::Substitution& each : spec.substitutions) {
      substitutions_.emplace(each.name, &each.text);
      if (each.text) bodies_.emplace(each.name, *each.text);
    }
    for (const auto& [unit, directives] : units_) {
      for (const auto& [kind, rest] : directives) {
        if (kind == "define") bodies_.emplace(leading_word(rest), rest.substr(leading_word(rest).size()));
      }
    }
  }

  std::vector<GatheredSource::UndefinedTest> scan() {
    for (const auto& [unit, directives] : units_) scan(*unit, directives);
    return std::move(found_);
  }

 private:
  /// One open `#if`: whether its present group is surely skipped, and whether all its later ones are.
  struct Conditional {
    bool skips_this = false;
    bool skips_rest = false;
  };

  void scan(const SourceUnit& unit, const std::vector<Directive>& directives) {
    std::vector<Conditional> open(1);
    for (const Directive& directive : directives) {
      if (directive.name.starts_with("if")) {
        open.push_back({.skips_rest = open.back().skips_this});
      } else if (directive.name == "endif" && open.size() > 1) {
        open.pop_back();
        continue;
      } else if (!directive.name.starts_with("el")) {
        continue;
      }
      if (open.back().skips_rest) {
        open.back().skips_this = true;
        continue;
      }
      bool asks_if_defined = directive.name.ends_with("def");
      for (const std::string_view word : words_of(directive.rest)) {
        if (word != "defined") add_test(word, unit.place(word), asks_if_defined);
        asks_if_defined = word == "defined";
      }
      const std::optional<bool> holds = directive.name == "else" ? true : outcome_of(directive);
      open.back() = {.skips_this = holds == false, .skips_rest = holds == true};
    }
  }

  /// A test of a macro's value also tests the names in its body, other than its parameters.
  void add_test(std::string_view name, const Location& where, bool asks_if_defined) {
    if (is_undefined(name) && !substitutions_.contains(name)) {
      const auto [entry, is_new] = index_of_.emplace(name, found_.size());
      if (is_new) found_.push_back({std::string(name), where});
      found_[entry->second].asks_if_defined |= asks_if_defined;
    }
    for (std::vector<std::string_view> macros{name}; !asks_if_defined && !macros.empty();) {
      const std::string_view macro = macros.back();
      macros.pop_back();
      // Taking a body out expands each macro once, however they refer to each other.
      while (const auto entry = bodies_.extract(macro)) {
        const std::string_view body = entry.mapped();
        const bool has_parameters = body.starts_with('(') && !substitutions_.contains(macro);
        const std::string_view parameters = body.substr(0, has_parameters ? body.find(')') : 0);
        for (const std::string_view word : words_of(body)) {
          if (has_word(parameters, word)) continue;
          is_undefined(word) ? add_test(word, where, false) : macros.push_back(word);
        }
      }
    }
  }

  /// False also for a name that the compiler may define.
  bool is_undefined(std::string_view word) const {
    const std::string lower = lower_case(word);
    const bool is_compilers = lower.starts_with("cl_") || lower.starts_with("__opencl");
    return !is_number_word(word) && !is_compilers && !source_.macros.contains(word);
  }

  /// Whether a condition on one name or number holds. Empty for any other, or if that cannot be told.
  std::optional<bool> outcome_of(const Directive& directive) const {
    std::vector<std::string_view> words = words_of(directive.rest);
    const bool asks_if_defined = std::erase(words, "defined") > 0 || directive.name.ends_with("def");
    if (words.size() != 1) return std::nullopt;
    const bool is_negated =
        directive.name.ends_with("ndef") || std::ranges::count(directive.rest, '!') % 2 == 1;
    if (is_undefined(words[0])) return is_negated;
    const auto given = substitutions_.find(words[0]);
    if (given != substitutions_.end() && *given->second && asks_if_defined) return !is_negated;
    const std::string value =
        given != substitutions_.end() ? given->second->value_or("") : std::string(words[0]);
    if (value != "0" && value != "1") return std::nullopt;
    return (value == "1") != is_negated;
  }

  const GatheredSource& source_;
  std::vector<std::pair<const SourceUnit*, std::vector<Directive>>> units_;
  std::map<std::string_view, const std::optional<std::string>*> substitutions_;
  /// What follows the name in each definition of a macro.
  std::multimap<std::string_view, std::string_view> bodies_;
  std::vector<GatheredSource::UndefinedTest> found_;
  std::map<std::string_view, size_t> index_of_;
};

}  // namespace

std::vector<GatheredSource::UndefinedTest> find_undefined_tests(const GatheredSource& source,
                                                                const ProgramSpec& spec) {
  if (!source.is_complete) return {};
  return ConditionalScanner(source, spec).scan();
}

bool declares_name(const GatheredSource& source, std::string_view name) {
  const auto declares = [&](const auto& part) {
    const std::string_view code = part.unit.code();
    for (size_t at = find_word(code, name); at != code.npos; at = find_word(code, name, at + 1)) {
      const size_t line_start = code.rfind('\n', at) + 1;
      const std::string_view before = trim(code.substr(line_start, at - line_start));
      if (before.empty() || before[0] == '#' || !is_word_character(before.back())) continue;
      if (!before.ends_with("return") && !before.ends_with("case")) return true;
    }
    return false;
  };
  return std::ranges::any_of(source.pieces, declares) || std::ranges::any_of(source.headers, declares);
}

}  // namespace clpipe::core
