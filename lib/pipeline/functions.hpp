#pragma once

#include "pipeline/model.hpp"

#include <vector>

namespace clpipe::core {

/// Replaces the calls of declared functions by their formulas. Recursion, a wrong number of arguments and a
/// result past the limits are input errors, and the call of a broken function throws Unresolved.
class Inliner {
 public:
  /// `functions` must outlive it.
  explicit Inliner(const Functions& functions) : functions_(functions) {}

  Expression operator()(Expression expression);
  Template operator()(Template text);

 private:
  /// A call that is being replaced.
  struct Call {
    const FunctionDecl& function;
    std::vector<Expression> arguments;
    uint32_t expansion = 0;
    const Call* caller = nullptr;
  };

  /// `within` is the call whose formula holds `expression`, or null.
  Expression expand(const Expression& expression, const Call* within, size_t depth);
  Expression expand_call(const FunctionDecl& function, Expression call, const Call* within, size_t depth);
  void spend(size_t parts);
  [[noreturn]] void fail_depth() const;

  const Functions& functions_;
  /// The parts that all further expansions may add.
  size_t room_ = most_parts;
  uint32_t expansions_ = 0;
  Location outermost_call_;

  static constexpr size_t most_parts = 200'000;
};

}  // namespace clpipe::core
