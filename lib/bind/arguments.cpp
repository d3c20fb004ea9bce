#include "bind/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

#include "base/text.hpp"
#include "bind/launch_rules.hpp"
#include "bind/struct_argument.hpp"

namespace clpipe::core {
namespace {

using ParameterForm = Parameter::Form;

/// The parameter's type with a typedef resolved: `real (float)`.
std::string type_text(const Parameter& parameter) {
  const bool is_renamed = parameter.type && parameter.type->name() != parameter.type_name;
  return is_renamed ? fmt::format("{} ({})", parameter.type_name, parameter.type->name())
                    : parameter.type_name;
}

/// Binds one argument.
class ArgumentBinder {
 public:
  ArgumentBinder(const ArgumentRequest& request, const Parameter& parameter, const ArgumentSpec& spec)
      : request_(request),
        kernel_(request.kernel),
        scope_(request.scope),
        parameter_(parameter),
        spec_(spec) {}

  Argument bind() {
    Argument argument{&parameter_, spec_.where};
    switch (parameter_.form) {
      case ParameterForm::value: bind_value(argument); break;
      case ParameterForm::global_pointer:
      case ParameterForm::constant_pointer: bind_pointer(argument); break;
      case ParameterForm::image: argument.value = image(); break;
      case ParameterForm::local_pointer: argument.value = local(); break;
      case ParameterForm::sampler:
        if (!std::holds_alternative<SamplerMode>(spec_.value))
          refuse("is a sampler, and takes {sampler: {...}}");
        argument.value = std::get<SamplerMode>(spec_.value);
        break;
    }
    return argument;
  }

 private:
  [[noreturn]] void refuse(std::string_view reason, std::vector<std::string> notes = {}) const {
    fail_input(
        spec_.where,
        fmt::format("{} '{}' {}", parameter_.is_extra ? "symbol" : "parameter", parameter_.name, reason),
        std::move(notes));
  }

  void bind_value(Argument& argument) const {
    if (const auto* fields = std::get_if<DataSpec>(&spec_.value); fields != nullptr && !parameter_.type) {
      argument.value = bind_struct(*fields, request_, &parameter_);
      return;
    }
    const auto* one = std::get_if<Expression>(&spec_.value);
    const auto* list = std::get_if<std::vector<Expression>>(&spec_.value);
    const Expression* root = one != nullptr ? root_buffer(*one, scope_) : nullptr;
    const BufferSymbol buffer = root != nullptr ? RegionFormula(*root, scope_).buffer() : BufferSymbol();
    if (root != nullptr && root == one) {
      refuse(fmt::format("takes a value of type {}, but '{}' is memory", type_text(parameter_), buffer.name),
             {fmt::format("for one element of it, write \"{}[0]\"", buffer.name)});
    }
    const bool is_compound = !buffer.type.is_scalar();
    if (is_compound) {
      argument.value = element(*one);
      return;
    }
    if (!parameter_.type) {
      refuse(fmt::format(
          "takes a {}: give it {{fields: {{...}}}}, or one element of struct memory, such as \"config[0]\"",
          parameter_.type_name));
    }
    const Type& type = *parameter_.type;
    if (one == nullptr && (list == nullptr || type.is_scalar()))
      refuse("takes a value of type " + type_text(parameter_));
    if (list != nullptr && list->size() != type.width()) {
      refuse(fmt::format("has type {}, but this list has {}", type.name(), counted(list->size(), "value")));
    }
    Argument::Value value;
    for (const Expression& lane : list != nullptr ? std::span(*list) : std::span(one, 1)) {
      value.lanes.push_back(Formula(lane, scope_).used_as(type.scalar(), scope_));
    }
    argument.value = std::move(value);
  }

  Argument::Element element(const Expression& expression) const {
    RegionFormula region(expression, scope_);
    const Type& type = region.buffer().type;
    if (type.is_struct() && !parameter_.type) {
      if (const auto mismatch = kernel_.program->struct_mismatch(parameter_, type)) {
        refuse(fmt::format("does not match struct {}: {}", type.name(), *mismatch));
      }
    } else if (parameter_.type != type) {
      refuse(fmt::format("takes a {}, but '{}' holds {}", type_text(parameter_), region.buffer().name,
                         type.name()));
    }
    return {std::move(region)};
  }

  Argument::Memory memory(const Expression* expression, std::string_view wanted) const {
    const bool is_unknown_name = expression != nullptr && expression->form == Expression::Form::name &&
                                 !scope_.find(expression->text, expression->where);
    if (expression == nullptr || (expression->form != Expression::Form::subscript && !is_unknown_name &&
                                  root_buffer(*expression, scope_) == nullptr)) {
      refuse(fmt::format("takes {}", wanted));
    }
    Argument::Memory bound{RegionFormula(*expression, scope_), parameter_.access != Access::read,
                           parameter_.is_extra};
    for (const KernelDecl::AccessSpec& declared : kernel_.decl->access) {
      if (declared.parameter.text == parameter_.name) bound.writes = declared.access != Access::read;
    }
    if (bound.writes && (bound.region.is_initial() || bound.region.is_computed())) {
      refuse("may be written, so it cannot take initial(...) or a computed array such as sorted(...)",
             {fmt::format("if the kernel only reads it, add 'access: {{{}: read}}'", parameter_.name)});
    }
    return bound;
  }

  bool is_image(const BufferSymbol& buffer) const {
    return kernel_.scope->memory().decl(buffer.id).image.has_value();
  }

  void bind_pointer(Argument& argument) const {
    if (std::holds_alternative<ArgumentSpec::Null>(spec_.value)) return;
    const auto* reinterpreted = std::get_if<ArgumentSpec::Reinterpret>(&spec_.value);
    Argument::Memory bound =
        memory(reinterpreted != nullptr ? &reinterpreted->region : std::get_if<Expression>(&spec_.value),
               "a buffer, a region of one, or null");
    const BufferSymbol& buffer = bound.region.buffer();
    if (is_image(buffer)) refuse(fmt::format("is a pointer, but '{}' is an image", buffer.name));
    if (reinterpreted == nullptr) {
      if (const auto mismatch = pointer_mismatch(*kernel_.program, parameter_, buffer.type)) {
        refuse(fmt::format("points to {}, but '{}' holds {}{}", type_text(parameter_), buffer.name,
                           buffer.type.name(), *mismatch),
               {fmt::format("to pass its bytes as they are, write {{reinterpret: {}}}", buffer.name)});
      }
    }
    argument.value = std::move(bound);
  }

  /// An `image1d_buffer_t` shows a buffer's elements as its pixels.
  Argument::Memory image_of_buffer() const {
    Argument::Memory bound = memory(std::get_if<Expression>(&spec_.value), "a buffer, or a region of one");
    const BufferSymbol& buffer = bound.region.buffer();
    if (is_image(buffer))
      refuse(fmt::format("takes a plain buffer, but '{}' is an image", buffer.name),
             {"take 'image' out of its declaration"});
    if (const auto reason = unfit_for_image(buffer.type))
      refuse(fmt::format("cannot take '{}': {}", buffer.name, *reason));
    return bound;
  }

  Argument::Memory image() const {
    if (parameter_.image_kind == Parameter::ImageKind::of_buffer) return image_of_buffer();
    Argument::Memory bound = memory(std::get_if<Expression>(&spec_.value), "image memory");
    const BufferSymbol& buffer = bound.region.buffer();
    if (!is_image(buffer)) {
      refuse(fmt::format("is an image, but '{}' is a plain buffer", buffer.name),
             {"add 'image: raw' or 'image: normalized' to its declaration"});
    }
    if (parameter_.image_rank != buffer.shape.rank) {
      refuse(fmt::format("is an {}, but '{}' has shape {}", parameter_.type_name, buffer.name,
                         buffer.shape.to_string()));
    }
    if (const bool layers = kernel_.scope->memory().decl(buffer.id).layers;
        layers != (parameter_.image_kind == Parameter::ImageKind::layers)) {
      refuse(fmt::format("is an {}, but '{}' has {}'layers: true'", parameter_.type_name, buffer.name,
                         layers ? "" : "no "));
    }
    const std::optional<Region>& region = bound.region.constant();
    if (!region || region->count() != buffer.shape.count())
      refuse("takes a whole image, not a region of one");
    return bound;
  }

  Argument::Local local() const {
    const auto* given = std::get_if<ArgumentSpec::Local>(&spec_.value);
    if (given == nullptr) refuse("is __local memory, and takes {local: count} or {local_bytes: count}");
    if (!given->in_bytes && parameter_.size == 0)
      refuse("has no element size, so it takes {local_bytes: count}");
    return {Formula(given->count, scope_), given->in_bytes ? 1 : parameter_.size};
  }

  const ArgumentRequest& request_;
  const KernelEntry& kernel_;
  Scope& scope_;
  const Parameter& parameter_;
  const ArgumentSpec& spec_;
};

void check_parameter_name(const Name& name, const Signature& signature) {
  std::vector<std::string> names;
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.name == name.text) return;
    names.push_back(parameter.name);
  }
  fail_input(name.where, fmt::format("kernel '{}' has no parameter '{}'{}", signature.name, name.text,
                                     suggestion(name.text, names)));
}

void check_against(const LaunchSpec& spec, const Signature& signature) {
  if (spec.args_in_order && spec.args.size() != signature.parameters.size()) {
    fail_input(spec.args_where,
               fmt::format("kernel '{}' takes {}, but this list has {}", signature.name,
                           counted(signature.parameters.size(), "argument"), spec.args.size()));
  }
  for (const ArgumentSpec& argument : spec.args) {
    if (argument.name) check_parameter_name(*argument.name, signature);
  }
}

const ArgumentSpec* argument_for(const LaunchSpec& spec, size_t index, const std::string& name) {
  if (spec.args_in_order) return &spec.args[index];
  const auto found = std::ranges::find_if(
      spec.args, [&](const ArgumentSpec& each) { return each.name && each.name->text == name; });
  return found == spec.args.end() ? nullptr : &*found;
}

/// Any name that starts like an extension's has a value, but not one that was meant for a parameter.
bool is_declared(const ArgumentRequest& request, const std::string& name) {
  const std::optional<Symbol> symbol = request.scope.find(name, request.step);
  if (!symbol) return false;
  return !std::holds_alternative<Number>(*symbol) || name == "seed" ||
         !request.kernel.scope->role_of(name).empty();
}

Argument bind_by_name(const ArgumentRequest& request, const Parameter& parameter) {
  const bool takes_names =
      parameter.form != ParameterForm::local_pointer && parameter.form != ParameterForm::sampler;
  if (!takes_names || !is_declared(request, parameter.name)) {
    const std::string example = takes_names                                ? "..."
                                : parameter.form == ParameterForm::sampler ? "{sampler: {}}"
                                                                           : "{local: count}";
    fail_input(request.step,
               fmt::format("parameter '{}' has no argument{}", parameter.name,
                           takes_names ? ", and no memory or value has its name" : ""),
               {fmt::format("give it one with 'args: {{{}: {}}}'", parameter.name, example)});
  }
  const ArgumentSpec own_name{
      .value = Expression{.form = Expression::Form::name, .text = parameter.name, .where = request.step},
      .where = request.step};
  try {
    return ArgumentBinder(request, parameter, own_name).bind();
  } catch (Error& error) {
    error.add_note(fmt::format("'args' leaves '{}' out, so it was bound by its own name", parameter.name));
    throw;
  }
}

/// `shared_bytes`, with no name, and then `symbols`. The step's own replace the kernel's.
std::vector<ArgumentSpec> extra_arguments(const ArgumentRequest& request) {
  const LaunchSpec& own = request.given;
  const LaunchSpec& usual = request.kernel.decl->launch;
  std::vector<ArgumentSpec> extras;
  if (const auto& bytes = own.shared_bytes ? own.shared_bytes : usual.shared_bytes)
    extras.push_back({.value = ArgumentSpec::Local{*bytes, true}, .where = bytes->where});
  extras.insert(extras.end(), own.symbols.begin(), own.symbols.end());
  for (const ArgumentSpec& symbol : usual.symbols) {
    const auto is_same = [&](const ArgumentSpec& other) { return other.name->text == symbol.name->text; };
    if (std::ranges::none_of(own.symbols, is_same)) extras.push_back(symbol);
  }
  if (extras.empty() || request.kernel.language != SourceLanguage::opencl) return extras;
  if (extras.front().name)
    fail_input(extras.front().name->where, "'symbols' is for CUDA kernels",
               {"in OpenCL C, give the memory to a __constant parameter"});
  fail_input(extras.front().where, "'shared_bytes' is for CUDA kernels",
             {"in OpenCL C, give a __local parameter {local_bytes: count}"});
}

Parameter parameter_for_extra(const ArgumentSpec& extra, const BuiltProgram& program) {
  if (!extra.name) return shared_bytes_parameter();
  const std::string& name = extra.name->text;
  if (std::holds_alternative<ArgumentSpec::Null>(extra.value))
    fail_input(extra.where, "a symbol takes a buffer or a region of one");
  std::vector<std::string> names;
  for (const Parameter& variable : program.variables()) {
    if (variable.name == name) return variable;
    names.push_back(variable.name);
  }
  fail_input(extra.name->where,
             fmt::format("the source has no __constant__ or __device__ variable '{}' that can be set{}", name,
                         suggestion(name, names)));
}

void bind_extras(const ArgumentRequest& request, BoundArguments& bound) {
  const std::vector<ArgumentSpec> extras = extra_arguments(request);
  if (extras.empty()) return;
  const auto extended = std::make_shared<Signature>(*request.kernel.signature);
  for (const ArgumentSpec& extra : extras)
    extended->parameters.push_back(parameter_for_extra(extra, *request.kernel.program));
  const std::span added = std::span(extended->parameters).last(extras.size());
  for (size_t k = 0; k < extras.size(); ++k)
    bound.arguments.push_back(ArgumentBinder(request, added[k], extras[k]).bind());
  bound.extended = extended;
}

}  // namespace

BoundArguments bind_arguments(const ArgumentRequest& request) {
  const Signature& signature = *request.kernel.signature;
  const KernelDecl& decl = *request.kernel.decl;
  bool all_right = true;
  const auto attempt = [&](auto action) {
    all_right &= request.kernel.scope->diagnostics().attempt([&] {
      try {
        action();
      } catch (Error& error) {
        error.add_note("the kernel is " + signature.to_string());
        throw;
      }
    });
  };
  attempt([&] { check_against(request.given, signature); });
  attempt([&] { check_against(decl.launch, signature); });
  for (const KernelDecl::AccessSpec& access : decl.access)
    attempt([&] { check_parameter_name(access.parameter, signature); });
  if (!all_right) throw Unresolved();

  BoundArguments bound;
  bound.arguments.reserve(signature.parameters.size());
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    const Parameter& parameter = signature.parameters[index];
    const ArgumentSpec* spec = argument_for(request.given, index, parameter.name);
    if (spec == nullptr) spec = argument_for(decl.launch, index, parameter.name);
    if (spec == nullptr) bound.by_name.push_back(parameter.name);
    attempt([&] {
      bound.arguments.push_back(spec != nullptr ? ArgumentBinder(request, parameter, *spec).bind()
                                                : bind_by_name(request, parameter));
    });
  }
  attempt([&] { bind_extras(request, bound); });
  if (!all_right) throw Unresolved();
  return bound;
}

void check_arguments_alone(const ArgumentRequest& request) {
  Scope& scope = request.scope;
  const auto check = Overloaded{
      [&](const Expression& one) {
        root_buffer(one, scope) != nullptr ? void(RegionFormula(one, scope)) : void(Formula(one, scope));
      },
      [&](const std::vector<Expression>& lanes) {
        for (const Expression& lane : lanes) static_cast<void>(Formula(lane, scope));
      },
      [&](const ArgumentSpec::Local& local) { static_cast<void>(Formula(local.count, scope)); },
      [&](const ArgumentSpec::Reinterpret& bytes) { static_cast<void>(RegionFormula(bytes.region, scope)); },
      [&](const DataSpec& fields) { bind_struct(fields, request, nullptr); },
      [](const auto&) {},
  };
  const LaunchSpec& given = request.given;
  Diagnostics& diagnostics = request.kernel.scope->diagnostics();
  for (const ArgumentSpec& argument : given.args)
    diagnostics.attempt([&] { std::visit(check, argument.value); });
  diagnostics.attempt([&] {
    for (const ArgumentSpec& extra : extra_arguments(request)) std::visit(check, extra.value);
  });
  // A default that the step may have replaced can name what this step cannot see.
  for (const ArgumentSpec& argument : request.kernel.decl->launch.args) {
    const bool is_used =
        !given.args_in_order &&
        (argument.name ? argument_for(given, 0, argument.name->text) == nullptr : given.args.empty());
    if (is_used) diagnostics.attempt([&] { std::visit(check, argument.value); });
  }
}

}  // namespace clpipe::core
