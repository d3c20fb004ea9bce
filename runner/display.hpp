#pragma once

#include <string_view>

#include "clpipe/suite.hpp"

namespace clpipe::core {

class Console;

/// Shows a Suite's run on the console, and cancels it when the process is interrupted.
class Display final : public Observer {
 public:
  Display(Console& console, Suite& suite);
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  ~Display() override;

  void on_start(size_t cases) override;
  void on_output(std::string_view device, std::string_view text) override;
  void on_case(const clpipe::Case& result) override;
  void on_change(const clpipe::Case& result) override;
  void on_progress(const Progress& progress) override;
  void on_note(std::string_view line) override;
  void on_log(std::string_view text) override;

  /// The files that were updated, the errors outside the cases, and the summary.
  void conclude(const clpipe::Run& run);
  /// For `--list`. Standard output gets the ids and nothing else, each once however many devices there are.
  void list(const clpipe::Run& run);

 private:
  Console& console_;
  double progress_shown_at_ = 0;
  size_t cases_to_come_ = 0;
};

/// The status to exit with under `--exit-zero`. It says so if that hides a failure which no report keeps.
ExitStatus status_under_exit_zero(ExitStatus status, bool has_reports, bool reports_written,
                                  Console& console);

}  // namespace clpipe::core
