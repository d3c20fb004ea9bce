#include "expand/resolver.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

/// Unwinds the call stack, so that a long chain of declarations cannot overflow it. The work that was
/// interrupted stays active, and starts again once what it waits for is done.
struct Postponed : std::exception {};

constexpr size_t deepest_call = 8;

}  // namespace

void Resolver::require(Lazy& lazy, const Location& asked_at) {
  if (lazy.state == Lazy::State::active) fail_cycle(lazy, asked_at);
  if (lazy.state == Lazy::State::fresh) {
    lazy.state = Lazy::State::active;
    active_.push_back(&lazy);
    if (depth_ == deepest_call) throw Postponed();
    if (depth_ > 0) run(lazy);
    while (depth_ == 0 && !active_.empty()) {
      try {
        run(*active_.back());
      } catch (const Postponed&) {
        depth_ = 0;
      }
    }
  }
  if (lazy.state == Lazy::State::failed) throw Unresolved();
}

void Resolver::run(Lazy& lazy) {
  ++depth_;
  const bool finished = diagnostics_.attempt([&] {
    try {
      lazy.work();
    } catch (Error& error) {
      error.place_at(lazy.name->where);
      throw;
    }
  });
  --depth_;
  lazy.state = finished ? Lazy::State::done : Lazy::State::failed;
  active_.pop_back();
}

void Resolver::fail_cycle(const Lazy& lazy, const Location& asked_at) const {
  constexpr size_t most_shown = 8;
  std::vector<std::string> chain;
  for (auto each = std::ranges::find(active_, &lazy); each != active_.end(); ++each) {
    if (chain.empty() || chain.back() != (*each)->name->text) chain.push_back((*each)->name->text);
  }
  if (chain.size() > most_shown) {
    chain.resize(most_shown);
    chain.emplace_back("...");
  }
  chain.push_back(lazy.name->text);
  fail_input(asked_at, fmt::format("'{}' depends on itself: {}", lazy.name->text, join(chain, " -> ")));
}

}  // namespace clpipe::core
