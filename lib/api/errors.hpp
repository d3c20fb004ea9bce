#pragma once

#include <new>
#include <string>
#include <vector>

#include "clpipe/error.hpp"
#include "result/result.hpp"

namespace clpipe::detail {

// Internal errors and messages, in their public form.

std::vector<Diagnostic> publish(const std::vector<core::Message>& messages);
[[noreturn]] void throw_error(core::Fault fault, const std::vector<core::Message>& messages);
[[noreturn]] void refuse_argument(std::string message);

/// Runs `action`, and throws a public Error for an internal one.
template <class Action>
decltype(auto) guarded(Action&& action) {
  try {
    return action();
  } catch (const core::Error& error) {
    throw_error(error.fault(), {core::Message::from(error.diagnostic())});
  } catch (const std::bad_alloc&) {
    throw_error(core::Fault::run, {core::Message::from({.message = "out of memory on the host"})});
  }
}

}  // namespace clpipe::detail
