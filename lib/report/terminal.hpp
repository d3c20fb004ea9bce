#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clpipe::core {

enum class ColorChoice : uint8_t { automatic, always, never };
enum class Ink : uint8_t { plain, good, bad, caution, faint, strong };

/// Standard output and standard error, kept in order, with a progress line under them. No text given to it
/// can steer a terminal or a GitHub Actions runner.
class Terminal {
 public:
  explicit Terminal(ColorChoice color = ColorChoice::automatic);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { flush(); }

  void out(std::string_view text, Ink ink = Ink::plain) { add(results_, text, ink); }
  void err(std::string_view text, Ink ink = Ink::plain);
  /// A rendered Diagnostic, on standard error.
  void diagnostic(std::string_view rendered);
  /// Text for another program to read, unchanged.
  void verbatim(std::string_view text);
  /// A report takes standard output, so `out` goes to standard error.
  void leave_standard_output();

  bool in_github_actions() const { return in_github_actions_; }
  bool can_show_progress() const { return can_show_progress_; }
  /// It stays until the next text is written.
  void show_progress(std::string_view line);

  void flush();
  /// Flushes, and throws a run error if any output was lost other than to a reader that had left.
  void finish();

 private:
  void add(int descriptor, std::string_view text, Ink ink);
  void turn_to(int descriptor);
  void write_all(int descriptor, std::string_view bytes);

  int results_;
  int pending_descriptor_;
  std::string pending_;
  bool color_out_;
  bool color_err_;
  bool in_github_actions_;
  bool can_show_progress_;
  bool progress_shown_ = false;
  bool mid_line_ = false;
  int write_error_ = 0;
};

}  // namespace clpipe::core
