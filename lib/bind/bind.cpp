#include "bind/bind.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "bind/checks.hpp"
#include "bind/launch.hpp"
#include "bind/preflight.hpp"
#include "bind/stale_params.hpp"
#include "bind/variables.hpp"
#include "bind/weak_checks.hpp"
#include "expr/constant_errors.hpp"

namespace clpipe::core {
namespace {

std::string spelling_of(const Expression& expression) {
  return expression.spelling.empty() ? expression.text : expression.spelling;
}

class Binder {
 public:
  Binder(Declarations& declarations, ProgramCache* programs)
      : declarations_(declarations),
        diagnostics_(declarations.diagnostics()),
        pipeline_(*declarations.chosen().pipeline),
        variables_(declarations),
        scope_(variables_, declarations),
        kernels_(declarations, programs, bound_) {}

  BoundCase bind() && {
    bound_.steps = bind_steps(pipeline_.steps);
    bound_.final_checks = bind_checks(pipeline_.verify);
    bound_.variables = variables_.all_names();
    bound_.uses_random = pipeline_.mentioned.contains("seed");
    find_written_buffers();
    if (pipeline_.xfail) diagnostics_.attempt([&] { bound_.xfail = xfail_reason(declarations_); });
    if (diagnostics_.has_errors() || pipeline_.broken) return std::move(bound_);
    warn_of_unused_axes();
    warn_of_stale_params(bound_, declarations_);
    if (pipeline_.xfail && pipeline_.xfail->is_bare) warn_if_xfail_is_a_condition(*pipeline_.xfail, scope_);
    return std::move(bound_);
  }

 private:
  /// `bind_action` sets the step's action and label. A step that has a mistake, or never runs, is not added.
  template <class BindAction>
  void add_step(const std::optional<Expression>& when, const Location& where, std::vector<Step>& steps,
                BindAction bind_action) {
    Step step{.id = bound_.step_count++, .serial = next_.serial++, .where = where};
    const Reach outer = reach_;
    if (when) {
      diagnostics_.attempt([&] { step.when.emplace(*when, scope_); });
      const std::optional<Number> known = step.when ? step.when->constant() : std::nullopt;
      reach_ = std::max(reach_, !known ? Reach::maybe : known->is_true() ? Reach::surely : Reach::never);
      if (known) step.when.reset();
    }
    if (diagnostics_.attempt([&] { bind_action(step); }) && reach_ != Reach::never) {
      step.end_id = bound_.step_count;
      if (reach_ == Reach::surely) preflight(step, declarations_, saved_);
      steps.push_back(std::move(step));
    }
    reach_ = outer;
  }

  std::vector<Step> bind_steps(const std::vector<StepSpec>& specs) {
    std::vector<Step> steps;
    steps.reserve(specs.size());
    for (const StepSpec& spec : specs) {
      add_step(spec.when, spec.where, steps, [&](Step& step) {
        std::visit([&](const auto& action) { bind_action(action, step); }, spec.action);
        if (!spec.name.empty()) step.label = spec.name;
        step.timed = spec.timed;
        const bool writes = std::holds_alternative<RunSpec>(spec.action) ||
                            std::holds_alternative<FillSpec>(spec.action) ||
                            std::holds_alternative<CopySpec>(spec.action);
        if (writes && reach_ == Reach::never) bound_.drops_writing_steps = true;
      });
    }
    return steps;
  }

  std::vector<Step> bind_checks(const std::vector<CheckSpec>& specs) {
    std::vector<Step> steps;
    steps.reserve(specs.size());
    for (const CheckSpec& spec : specs) {
      add_step(spec.when, spec.where, steps, [&](Step& step) { bind_check(spec, step); });
    }
    return steps;
  }

  void bind_check(const CheckSpec& spec, Step& step) {
    const size_t index = next_.check++;
    std::string name =
        std::visit(Overloaded{[](const CheckSpec::Equals& equals) { return spelling_of(equals.buffer); },
                              [](const Expression& assertion) { return spelling_of(assertion); },
                              [](const CheckSpec::Output&) { return std::string("output"); }},
                   spec.test);
    std::optional<TextFormula> given_name;
    diagnostics_.attempt([&] {
      if (spec.name && given_name.emplace(*spec.name, scope_).uses().empty() && !variables_.has_pinned()) {
        name = std::exchange(given_name, std::nullopt)->evaluate(declarations_);
      }
    });
    step.label = "check " + name;
    if (index == bound_.checks.size()) {
      const auto* condition = std::get_if<Expression>(&spec.test);
      bound_.checks.push_back(
          {std::move(name), spec.where, condition != nullptr ? spelling_of(*condition) : ""});
    }

    CheckStep::Test test = bind_test(spec, scope_, declarations_, reach_);
    if (const auto* equals = std::get_if<CheckStep::Equals>(&test))
      bound_.reads_files |= equals->expected.reads_files();
    bound_.checks_output |= reach_ != Reach::never && std::holds_alternative<CheckStep::Output>(test);
    step.action = CheckStep{index, std::move(test), given_name};
  }

  void bind_action(const RunSpec& run, Step& step) {
    const KernelEntry& kernel = kernels_.find(run.kernel, reach_ != Reach::never);
    StepScope scope(variables_, *kernel.scope);
    const ArgumentRequest request{kernel, run.launch, step.where, scope};
    std::optional<LaunchStep> launch;
    diagnostics_.attempt([&] { launch = bind_sizes(request); });
    BoundArguments bound;
    if (kernel.signature == nullptr || reach_ == Reach::never) {
      has_unbound_launch_ = true;
      check_arguments_alone(request);
      if (launch && reach_ == Reach::surely) preflight_unbound(request, *launch);
    } else {
      bound = bind_arguments(request);
    }
    if (!launch) throw Unresolved();
    if (!bound.by_name.empty())
      bound_.bound_by_name[run.kernel.text].insert(bound.by_name.begin(), bound.by_name.end());
    launch->arguments = std::move(bound.arguments);
    launch->extended = std::move(bound.extended);
    if (launch->extended) launch->signature = launch->extended.get();
    step.action = std::move(*launch);
    step.label = "run " + run.kernel.text;
  }

  BufferSymbol buffer_named(const Expression& name) {
    const RegionFormula region(name, scope_);
    if (root_buffer(name, scope_) != &name || region.is_computed())
      fail_input(name.where, "'swap' exchanges whole buffers, and this is not the name of one");
    return region.buffer();
  }

  void bind_action(const SwapSpec& spec, Step& step) {
    SwapStep swap;
    std::vector<std::string> names;
    const auto describe = [&](const BufferSymbol& buffer) {
      const MemoryDecl& decl = declarations_.memory().decl(buffer.id);
      const char* sort = !decl.image                      ? ""
                         : decl.image == ImageValues::raw ? " (a raw image)"
                                                          : " (a normalized image)";
      return fmt::format("{} of shape {}{}{}", buffer.type.name(), buffer.shape.to_string(),
                         decl.layers ? " in layers" : "", sort);
    };
    const auto image_of = [&](const BufferSymbol& buffer) {
      const MemoryDecl& decl = declarations_.memory().decl(buffer.id);
      return std::pair(decl.image, decl.layers);
    };
    if (spec.names.size() < 2) fail_input(step.where, "'swap' takes two or more names");
    const BufferSymbol first = buffer_named(spec.names.front());
    for (const Expression& name : spec.names) {
      const BufferSymbol buffer = buffer_named(name);
      if (std::ranges::find(swap.buffers, buffer.id) != swap.buffers.end()) {
        fail_input(name.where, fmt::format("'{}' is named twice in this swap", buffer.name));
      }
      const bool alike =
          buffer.type == first.type && buffer.shape == first.shape && image_of(buffer) == image_of(first);
      if (!alike && reach_ != Reach::never) {
        fail_input(
            name.where,
            fmt::format("only memory of one type and shape can be swapped, but '{}' is {} and '{}' is {}",
                        first.name, describe(first), buffer.name, describe(buffer)));
      }
      swap.buffers.push_back(buffer.id);
      names.push_back(buffer.name);
    }
    step.action = std::move(swap);
    step.label = "swap " + join(names, ", ");
  }

  RegionFormula writable(const Expression& expression) {
    RegionFormula region(expression, scope_);
    if (region.is_initial() || region.is_computed()) {
      fail_input(expression.where,
                 "initial(...) and computed arrays such as sorted(...) can be read, but not written");
    }
    return region;
  }

  void bind_action(const CopySpec& copy, Step& step) {
    std::optional<RegionFormula> from;
    diagnostics_.attempt([&] { from.emplace(copy.from, scope_); });
    RegionFormula to = writable(copy.to);
    if (!from) throw Unresolved();
    const MemoryTable& memory = declarations_.memory();
    const bool has_image = memory.decl(from->buffer().id).image || memory.decl(to.buffer().id).image;
    step.action = CopyStep{std::move(*from), std::move(to), copy.as_bytes, has_image};
    step.label = fmt::format("copy {} to {}", spelling_of(copy.from), spelling_of(copy.to));
  }

  void bind_action(const FillSpec& fill, Step& step) {
    RegionFormula region = writable(fill.region);
    Data data(fill.data, scope_, region.buffer(), declarations_.seed());
    bound_.reads_files = bound_.reads_files || data.reads_files();
    step.action = FillStep{std::move(region), std::move(data)};
    step.label = "fill " + spelling_of(fill.region);
  }

  void bind_action(const SetSpec& spec, Step& step) {
    SetStep set;
    for (const Assignment& assignment : spec.assignments) {
      diagnostics_.attempt([&] {
        const VariableSymbol variable = variables_.assignable(assignment.name);
        set.items.push_back({variable, value_for(variable, assignment.value)});
      });
    }
    step.action = std::move(set);
    step.label = "set";
  }

  /// For a formula that is evaluated whenever its step runs.
  Formula formula_of(const Expression& expression) {
    if (reach_ == Reach::surely) report_constant_errors(expression, scope_);
    return {expression, scope_};
  }

  Formula value_for(const std::optional<VariableSymbol>& variable, const Expression& value) {
    const Formula formula = formula_of(value);
    return variable && variable->kind == Kind::real ? formula.used_as(Scalar::f64, scope_) : formula;
  }

  void bind_action(const RecordSpec& spec, Step& step) {
    RecordStep record;
    for (const Assignment& each : spec.values) {
      const auto [slot, is_new] = record_slots_.try_emplace(each.name.text, bound_.records.size());
      if (is_new) bound_.records.push_back(each.name.text);
      diagnostics_.attempt(
          [&, slot = slot] { record.items.push_back({slot->second, formula_of(each.value)}); });
    }
    step.action = std::move(record);
    step.label = "record";
  }

  void bind_action(const SaveSpec& save, Step& step) {
    const PathFormula path(save.path, scope_);
    if (reach_ != Reach::never) saved_.add(path, declarations_);
    SaveStep bound{.path = path, .format = save.format};
    std::vector<std::string> names;
    for (const Assignment& each : save.arrays) {
      diagnostics_.attempt([&] { bound.arrays.push_back({each.name.text, {each.value, scope_}}); });
      names.push_back(each.name.text);
    }
    if (names.empty()) bound.region.emplace(save.region, scope_);
    step.action = std::move(bound);
    step.label = "save " + (names.empty() ? spelling_of(save.region) : join(names, ", "));
  }

  void bind_action(const AppendSpec& spec, Step& step) {
    AppendStep append{.path = {spec.path, scope_}};
    if (reach_ != Reach::never) saved_.add(append.path, declarations_);
    for (const auto& [name, value] : spec.columns) {
      append.columns.push_back(name.text);
      diagnostics_.attempt([&, &value = value] { append.values.push_back(formula_of(value)); });
    }
    step.action = std::move(append);
    step.label = "append";
  }

  void bind_action(const PrintSpec& print, Step& step) {
    step.action = PrintStep{TextFormula(print.text, scope_, TextFormula::Use::print)};
    step.label = "print";
  }

  void bind_action(const VerifySpec& verify, Step& step) {
    step.action = GroupStep{bind_checks(verify.checks)};
  }

  void bind_action(const GroupSpec& group, Step& step) { step.action = GroupStep{bind_steps(group.steps)}; }

  void bind_action(const StreamsSpec& spec, Step& step) {
    StreamsStep streams;
    for (const StreamsSpec::Stream& stream : spec.streams)
      streams.streams.push_back({stream.name.text, bind_steps(stream.steps)});
    step.action = std::move(streams);
  }

  void bind_action(const LoopSpec& spec, Step& step) {
    LoopStep loop;
    bool surely_has_a_pass = false;
    diagnostics_.attempt([&] {
      if (const auto* values = std::get_if<std::vector<Expression>>(&spec.values)) {
        std::vector<Formula> list;
        for (const Expression& value : *values) list.emplace_back(value, scope_);
        surely_has_a_pass = !list.empty();
        loop.values = std::move(list);
        return;
      }
      const RangeFormula& range =
          loop.values.emplace<RangeFormula>(std::get<Expression>(spec.values), scope_);
      if (reach_ == Reach::surely && range.uses().empty())
        surely_has_a_pass = range.evaluate(declarations_).count > 0;
    });
    Variables::Passes passes;
    loop.is_unrolled = spec.picks_members;
    if (loop.is_unrolled && reach_ != Reach::never)
      diagnostics_.attempt([&] { passes = variables_.known_passes(spec, scope_); });

    const Reach outer = reach_;
    if (spec.while_true || !(surely_has_a_pass || loop.is_unrolled)) reach_ = std::max(reach_, Reach::maybe);
    diagnostics_.attempt([&] { loop.variable = variables_.enter_loop(spec); });
    if (loop.is_unrolled) {
      bind_passes(spec, passes, loop, step.where);
    } else {
      bind_conditions(spec, loop, diagnostics_);
      loop.steps = bind_steps(spec.steps);
    }
    variables_.leave_loop(spec);
    reach_ = outer;
    step.action = std::move(loop);
    step.label = "loop";
  }

  /// Adds the loop's conditions for one pass.
  void bind_conditions(const LoopSpec& spec, LoopStep& loop, Diagnostics& mistakes) {
    const auto add = [&](const Expression& condition, std::vector<Formula>& formulas) {
      mistakes.attempt([&] {
        const Formula& formula = formulas.emplace_back(condition, scope_);
        if (reach_ != Reach::never) warn_if_compared_with_itself(formula, scope_);
      });
    };
    if (spec.until) add(*spec.until, loop.until);
    if (const std::optional<Expression>& going_on = spec.while_true)
      add({.form = Expression::Form::unary, .text = "not", .operands = {*going_on}, .where = going_on->where},
          loop.stop);
  }

  /// Binds the body once for each value of the loop's variable.
  void bind_passes(const LoopSpec& spec, const Variables::Passes& passes, LoopStep& loop,
                   const Location& where) {
    const Counters first = next_;
    const auto bind_pass = [&](const std::string& label) {
      next_ = first;
      bind_conditions(spec, loop, diagnostics_);
      add_step(std::nullopt, where, loop.steps, [&](Step& pass) {
        pass.action = GroupStep{bind_steps(spec.steps)};
        pass.label = label;
      });
    };
    if (passes.values.empty()) {
      reach_ = Reach::never;
      bind_pass("");
    }
    const bool had_errors = diagnostics_.has_errors();
    for (const Number value : passes.values) {
      variables_.pin(value, passes.values.size());
      bind_pass(fmt::format("{} = {}", spec.variable->text, to_string(value)));
      if (spec.until) reach_ = std::max(reach_, Reach::maybe);
      // The other passes would repeat the mistake.
      if (!had_errors && diagnostics_.has_errors()) return;
    }
    if (!passes.next || !spec.while_true) return;
    // `while` is tested once more, with the next value. If that names no member, the last test is repeated.
    variables_.pin(*passes.next, 1);
    Diagnostics ignored;
    bind_conditions(spec, loop, ignored);
  }

  void find_written_buffers() {
    std::vector<bool>& written = bound_.written = std::vector<bool>(declarations_.memory().size());
    for_each_step(bound_.steps, [&](const Step& step) {
      for_each_written_buffer(step, [&](size_t id) { written[id] = true; });
    });
  }

  void warn_of_unused_axes() {
    for (const Setting& setting : declarations_.chosen().settings) {
      const std::string& name = setting.name;
      if (!setting.axis || pipeline_.mentioned.contains(name)) continue;
      if (std::ranges::any_of(bound_.bound_by_name,
                              [&](const auto& kernel) { return kernel.second.contains(name); }))
        continue;
      const bool only_on_host = name == "seed" || declarations_.role_of(name) == "param";
      if ((!only_on_host || has_unbound_launch_) && kernels_.may_mention(name)) continue;
      diagnostics_.warn(*setting.axis,
                        fmt::format("nothing uses '{}', so sweeping it repeats the same case", name));
    }
  }

  Declarations& declarations_;
  Diagnostics& diagnostics_;
  const Pipeline& pipeline_;
  BoundCase bound_;
  Variables variables_;
  StepScope scope_;
  KernelTable kernels_;
  Reach& reach_ = variables_.reach;
  /// The next Step::serial, and the next place in BoundCase::checks.
  struct Counters {
    size_t serial = 0;
    size_t check = 0;
  } next_;
  SavedPaths saved_;
  std::map<std::string_view, size_t> record_slots_;
  bool has_unbound_launch_ = false;
};

}  // namespace

BoundCase bind_case(Declarations& declarations, ProgramCache* programs) {
  declarations.resolve_all();
  return Binder(declarations, programs).bind();
}

std::optional<std::string> unmet_requirement(Declarations& declarations) {
  for (const Expression& condition : declarations.chosen().pipeline->requirements) {
    bool holds = true;
    declarations.diagnostics().attempt([&] { holds = declarations.evaluate(condition).is_true(); });
    if (!holds) return spelling_of(condition);
  }
  return std::nullopt;
}

std::optional<std::string> xfail_reason(Declarations& declarations) {
  const std::optional<XfailSpec>& xfail = declarations.chosen().pipeline->xfail;
  if (!xfail || (xfail->when && !declarations.evaluate(*xfail->when).is_true())) return std::nullopt;
  return xfail->reason.text;
}

std::optional<double> timeout_of(Declarations& declarations) {
  const std::optional<Expression>& timeout = declarations.chosen().pipeline->timeout;
  std::optional<double> seconds;
  if (!timeout) return seconds;
  declarations.diagnostics().attempt([&] {
    const Number value =
        Formula(*timeout, declarations).used_as(Scalar::f64, declarations).evaluate(declarations);
    if (!std::isfinite(value.as_real()) || value.as_real() <= 0) {
      fail_input(timeout->where,
                 fmt::format("a timeout is a number of seconds above 0, not {}", to_string(value)));
    }
    seconds = value.as_real();
  });
  return seconds;
}

}  // namespace clpipe::core
