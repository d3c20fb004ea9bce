#include "capture/recorded_run.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <cstring>
#include <fstream>
#include <map>

#include "base/clock.hpp"
#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "opencl/driver_checks.hpp"

namespace clpipe::core {
namespace {

/// After an interruption the program has this long to end by itself.
constexpr double seconds_to_end = 2;

std::string find_layer() {
  const std::filesystem::path folder = real_path("/proc/self/exe").parent_path();
  const std::filesystem::path installed = (folder / CLPIPE_LIB_FROM_BIN / "clpipe").lexically_normal();
  for (const std::filesystem::path& place : {folder, installed}) {
    const std::filesystem::path layer = place / "libclpipe_layer.so";
    if (std::error_code missing; std::filesystem::exists(layer, missing)) return layer;
  }
  fail_run({}, fmt::format("the capture layer libclpipe_layer.so is not in '{}'", installed.string()));
}

/// CUDA's loader takes the drivers in OCL_ICD_FILENAMES, and then the registered ones. The system's loader
/// ignores that variable, so it gets them all as a folder of .icd files.
void write_icd_folder(const std::filesystem::path& folder, std::string_view named) {
  constexpr uint64_t longest_icd = 4096;
  std::vector<std::string> libraries;
  for (const std::string_view name : split(named, ':')) libraries.push_back(std::string(name) + "\n");
  for (const std::filesystem::path& file : icd_files()) {
    if (access(file.c_str(), R_OK) == 0) libraries.push_back(read_file(file, longest_icd));
  }
  for (size_t k = 0; k < libraries.size(); ++k) write_file(folder / fmt::format("{}.icd", k), "");
  // Platforms come in the order in which the folder lists its files, which is not that of their names.
  auto library = libraries.begin();
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    std::ofstream(entry.path()) << *library++;
}

std::vector<std::string> recording_environment(const std::filesystem::path& folder) {
  std::map<std::string, std::string> values;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '='))
      values[std::string(*entry, equals - *entry)] = equals + 1;
  }
  const auto add = [&](const char* name, const std::string& item) {
    values[name] += (values[name].empty() ? "" : ":") + item;
  };
  values[recording_variable] = real_path(folder);
  add("OPENCL_LAYERS", find_layer());
  // The loader that comes with CUDA ignores layers, so the system's takes its place.
  if (std::error_code missing; std::filesystem::exists(CLPIPE_LOADER, missing)) {
    add("LD_PRELOAD", CLPIPE_LOADER);
    add("ASAN_OPTIONS", "verify_asan_link_order=0");
    if (const auto named = values.find("OCL_ICD_FILENAMES");
        named != values.end() && !named->second.empty()) {
      write_icd_folder(folder / "vendors", named->second);
      values["OCL_ICD_VENDORS"] = real_path(folder / "vendors");
      values.emplace("OCL_ICD_PLATFORM_SORT", "none");
    }
  }
  // A program that comes from a cache of binaries shows no source.
  values["PYOPENCL_NO_CACHE"] = "1";
  values["OPENCV_OPENCL_CACHE_ENABLE"] = "0";
  std::vector<std::string> entries;
  for (const auto& [name, value] : values) entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Holds back the signals that the wait listens for, and makes this process the parent of the program's
/// orphans.
class ProgramWatch {
 public:
  ProgramWatch() {
    sigemptyset(&watched_);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      if (signal != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&watched_, signal);
    }
    sigprocmask(SIG_BLOCK, &watched_, &before_);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }
  ProgramWatch(const ProgramWatch&) = delete;
  ProgramWatch& operator=(const ProgramWatch&) = delete;
  ~ProgramWatch() {
    // One interruption often arrives twice, and must not also end the writing of the pipeline.
    while (next_signal(0) > 0) continue;
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

  pid_t start(std::vector<std::string> words, std::vector<std::string> environment) const {
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&ignored_here, signal);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes, &before_);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    pid_t child = 0;
    const int error = posix_spawnp(&child, words[0].c_str(), nullptr, &attributes, c_strings(words).data(),
                                   c_strings(environment).data());
    posix_spawnattr_destroy(&attributes);
    if (error != 0) fail_input({}, fmt::format("cannot run '{}': {}", words[0], std::strerror(error)));
    return child;
  }

  /// -1 if none comes in time.
  int next_signal(long milliseconds) const {
    const timespec limit{0, milliseconds * 1'000'000};
    return sigtimedwait(&watched_, nullptr, &limit);
  }

 private:
  sigset_t watched_{};
  sigset_t before_{};
};

/// Killing a child makes its own children this process's, so this goes on until there are none.
void kill_orphans() {
  for (bool has_any = true; has_any;) {
    has_any = false;
    std::ifstream children(fmt::format("/proc/self/task/{}/children", getpid()));
    for (pid_t child = 0; children >> child;)
      has_any |= kill(child, SIGKILL) == 0 && waitpid(child, nullptr, 0) == child;
  }
}

std::optional<std::string> wait_for_program(const ProgramWatch& watch, pid_t child, double timeout) {
  const Stopwatch clock;
  std::optional<std::string> stopped;
  double kill_at = timeout;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (const int signal = watch.next_signal(50); signal > 0 && signal != SIGCHLD && !stopped) {
      stopped = "was interrupted";
      kill_at = clock.seconds() + seconds_to_end;
      kill(child, signal);
    }
    if (kill_at == 0 || clock.seconds() < kill_at) continue;
    if (!stopped) stopped = fmt::format("timed out after {} s", timeout);
    kill(child, SIGKILL);
  }
  if (stopped) kill_orphans();
  if (stopped || status == 0) return stopped;
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return name != nullptr ? fmt::format("was ended by SIG{}", name)
                         : fmt::format("was ended by signal {}", WTERMSIG(status));
}

}  // namespace

std::optional<std::string> run_recorded(const std::vector<std::string>& command,
                                        const std::filesystem::path& folder, RecordingControl& control,
                                        double timeout) {
  char* const bytes = reinterpret_cast<char*>(&control);
  write_file(folder / "control", {bytes, sizeof control});
  const ProgramWatch watch;
  auto failure = wait_for_program(watch, watch.start(command, recording_environment(folder)), timeout);
  std::fstream file(folder / "control", std::ios::binary | std::ios::in | std::ios::out);
  if (!file.read(bytes, sizeof control)) fail_run({}, "the program removed its own recording");
  // Processes that the program has left running record no more.
  file.seekp(reinterpret_cast<char*>(&control.has_stopped) - bytes).put(1);
  return failure;
}

bool has_running_children() {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) continue;
  return ended == 0;
}

}  // namespace clpipe::core
