#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace clpipe::core {

// Each takes any bytes. An input error is a right answer; any other exception is a finding.

void fuzz_loader(std::string_view input);
void fuzz_expression(std::string_view input);
/// Form feeds part the input into `main.cl`, `a.h`, `b.h` and `inc/c.h`.
void fuzz_includes(std::string_view input);
/// For these two, the last byte chooses the type and shape that are asked for.
void fuzz_npy(std::string_view input);
void fuzz_table(std::string_view input);

inline void expect(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

/// Every message must point inside its file and be fit for a terminal.
inline void check_messages(const Diagnostics& diagnostics) {
  for (const Diagnostic& each : diagnostics.sorted()) {
    expect(!each.where.file || each.where.offset <= each.where.file->text().size(),
           "a place is outside its file");
    expect(!each.message.empty(), "a message is empty");
    expect(first_invalid_utf8(each.render()) == std::string::npos, "a message is not UTF-8");
  }
}

}  // namespace clpipe::core
