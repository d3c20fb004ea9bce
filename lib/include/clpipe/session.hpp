#pragma once

#include <clpipe/run.hpp>
#include <clpipe/suite.hpp>
#include <filesystem>
#include <memory>

#pragma GCC visibility push(default)
namespace clpipe {

/// Runs cases one at a time and in any order, as a test framework asks for them. One worker process serves
/// them all, and is replaced if it crashes or hangs. The worker dies with the thread that started it, so one
/// thread must use a Session for all its life.
class Session {
 public:
  /// Takes the suite's options, which may not include pipelines, reports, a shard or `update`. The observer
  /// must outlive this. An exception from it ends the case, and the Session can go on.
  Session(Suite options, Observer& observer);
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  /// Whether a search of its folder would take this file for a pipeline, be it a broken one.
  static bool is_pipeline(const std::filesystem::path& file);

  /// Loads a file or a folder, and gives its cases as `not_run`, or as errors if they cannot run.
  Run list(const std::filesystem::path& path);
  /// Runs a case that `list` has given. The result has that one case.
  Run run(const Case& listed);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace clpipe
#pragma GCC visibility pop
