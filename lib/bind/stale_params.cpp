#include "bind/stale_params.hpp"

#include <fmt/core.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace clpipe::core {
namespace {

/// What a value depends on.
struct Dependencies {
  /// The params and constants that read memory which the steps write.
  std::set<std::string> stale;
  /// It reads such memory as it is now.
  bool is_live = false;

  void add(const Dependencies& other) {
    stale.insert(other.stale.begin(), other.stale.end());
    is_live = is_live || other.is_live;
  }
  bool operator==(const Dependencies&) const = default;
};

class StaleParamFinder {
 public:
  StaleParamFinder(const BoundCase& bound, Declarations& declarations)
      : bound_(bound), declarations_(declarations) {
    for (const auto* steps : {&bound.steps, &bound.final_checks})
      for_each_step(*steps, [&](const Step& step) { running_.insert(step.where.offset); });
    for_each_step(bound.steps, [&](const Step& step) {
      if (std::holds_alternative<FillStep>(step.action) || std::holds_alternative<CopyStep>(step.action))
        return;
      for_each_written_buffer(step, [&](size_t id) { live_.insert(id); });
    });
  }

  void warn() {
    const Pipeline& pipeline = *declarations_.chosen().pipeline;
    // In a loop, a variable can take a dependency from a later step, so the steps are read both ways.
    // Forwards comes first, since a fill counts as live if it is met before its value is known to be stale.
    for (auto before = variables_;
         visit(pipeline.steps, {}), visit(pipeline.steps, {}, true), before != variables_;)
      before = variables_;
    tests_.clear();
    visit(pipeline.steps, {});
    visit(pipeline.verify);
    if (pipeline.across) add_tests_across(*pipeline.across);

    std::set<std::string> compared;
    for (const auto& [where, test] : tests_) {
      if (test.is_live) compared.insert(test.stale.begin(), test.stale.end());
    }
    for (const auto& [where, test] : tests_) {
      for (const std::string& name : test.stale) {
        if (compared.contains(name)) continue;
        declarations_.warn(
            where,
            fmt::format(
                "'{}' was evaluated before the first step, so this cannot see what the steps write to '{}'",
                name, declarations_.memory().decl(*written_buffer_behind(name)).name.text),
            {"write its formula here, or assign it in a 'set' step; to mean the first contents, use "
             "initial(...)"});
      }
    }
  }

 private:
  std::optional<size_t> written_buffer_behind(const std::string& name) const {
    for (const size_t id : declarations_.buffers_behind(name)) {
      if (bound_.written[id]) return id;
    }
    return std::nullopt;
  }

  Dependencies of(const Expression& expression) const {
    Dependencies found;
    for_each_name(expression, [&](const Expression& name) {
      if (const auto variable = variables_.find(name.text); variable != variables_.end())
        found.add(variable->second);
      for (const size_t id : declarations_.memory().ids_of(name.text))
        found.is_live = found.is_live || live_.contains(id);
      if (written_buffer_behind(name.text)) found.stale.insert(name.text);
    });
    return found;
  }

  /// A buffer that only fills and copies write passes dependencies on, as a variable does.
  void assign_buffer(const Expression& region, const Expression* value, Dependencies assigned) {
    if (value != nullptr) assigned.add(of(*value));
    assigned.is_live = assigned.is_live || assigned.stale.empty();
    const Expression* name = &region;
    while (!name->operands.empty()) name = name->operands.data();
    const auto ids = declarations_.memory().ids_of(name->text);
    if (std::ranges::none_of(ids, [&](size_t id) { return live_.contains(id); }))
      variables_[name->text].add(assigned);
  }

  /// Each side of an `and` is a test of its own.
  void add_tests(const Expression& condition) {
    if (condition.is_logical_run() && condition.text.find_first_of("o|") == std::string::npos) {
      for (const Expression& part : condition.operands) add_tests(part);
    } else {
      tests_.emplace_back(condition.where, of(condition));
    }
  }

  /// In an `across` check, a recorded value hides a param of the same name.
  void add_tests_across(const AcrossSpec& across) {
    variables_ = std::move(recorded_);
    for (const CheckSpec& check : across.checks) {
      const auto* assertion = std::get_if<Expression>(&check.test);
      if (assertion == nullptr) continue;
      Dependencies& test = tests_.emplace_back(assertion->where, of(*assertion)).second;
      std::erase_if(test.stale, [&](const std::string& name) { return variables_.contains(name); });
    }
  }

  void visit(const std::vector<CheckSpec>& checks) {
    for (const CheckSpec& check : checks) {
      if (!running_.contains(check.where.offset)) continue;
      const auto* equals = std::get_if<CheckSpec::Equals>(&check.test);
      if (equals == nullptr) {
        if (const auto* assertion = std::get_if<Expression>(&check.test)) add_tests(*assertion);
        continue;
      }
      Dependencies test = of(equals->buffer);
      if (const auto* expected = std::get_if<Expression>(&equals->expected.form)) test.add(of(*expected));
      tests_.emplace_back(equals->expected.where, std::move(test));
    }
  }

  /// `outer` is what decides whether, or how often, these steps run.
  void visit(const std::vector<StepSpec>& steps, const Dependencies& outer, bool backwards = false) {
    for (size_t k = 0; k < steps.size(); ++k) {
      const StepSpec& step = steps[backwards ? steps.size() - 1 - k : k];
      Dependencies control = outer;
      if (step.when) control.add(of(*step.when));
      if (!running_.contains(step.where.offset)) {
        // A stale param may be what has turned an assignment off.
        if (const auto* set = std::get_if<SetSpec>(&step.action)) {
          for (const auto& [name, value] : set->assignments) variables_[name.text].add({control.stale});
        }
        continue;
      }
      if (const auto* loop = std::get_if<LoopSpec>(&step.action)) {
        const auto* range = std::get_if<Expression>(&loop->values);
        control.is_live = control.is_live || (range != nullptr && of(*range).is_live);
        for (const std::optional<Expression>* condition : {&loop->until, &loop->while_true}) {
          if (!*condition) continue;
          control.is_live = control.is_live || of(**condition).is_live;
          add_tests(**condition);
        }
      }
      if (const auto* record = std::get_if<RecordSpec>(&step.action);
          record != nullptr && declarations_.chosen().pipeline->across) {
        for (const auto& [name, value] : record->values)
          recorded_[name.text].add(tests_.emplace_back(value.where, of(value)).second);
      }
      if (const auto* verify = std::get_if<VerifySpec>(&step.action)) visit(verify->checks);
      if (const auto* set = std::get_if<SetSpec>(&step.action)) {
        for (const auto& [name, value] : set->assignments) {
          Dependencies assigned = of(value);
          assigned.add(control);
          variables_[name.text].add(assigned);
        }
      }
      if (const auto* fill = std::get_if<FillSpec>(&step.action))
        assign_buffer(fill->region, std::get_if<Expression>(&fill->data.form), control);
      if (const auto* copy = std::get_if<CopySpec>(&step.action))
        assign_buffer(copy->to, &copy->from, control);
      for_each_body(step, [&](const std::vector<StepSpec>& body) { visit(body, control, backwards); });
    }
  }

  const BoundCase& bound_;
  Declarations& declarations_;
  /// The offsets in the file of the steps and checks that can run in this case.
  std::set<uint32_t> running_;
  /// The buffers that a kernel writes, or that are swapped.
  std::set<size_t> live_;
  std::map<std::string, Dependencies> variables_;
  std::map<std::string, Dependencies> recorded_;
  std::vector<std::pair<Location, Dependencies>> tests_;
};

}  // namespace

void warn_of_stale_params(const BoundCase& bound, Declarations& declarations) {
  if (declarations.has_values_from_memory()) StaleParamFinder(bound, declarations).warn();
}

}  // namespace clpipe::core
