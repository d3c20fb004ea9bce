#pragma once

#include <optional>

#include "tools/bench_case.hpp"
#include "tune/aim.hpp"

namespace clpipe::core {

class ParentConnection;

/// What a worker is sent with each try.
struct TrySettings {
  AimSpec aim;
  BenchSettings bench;
  /// Aim::loss of the best case so far. A case that is far behind it gets few repetitions.
  std::optional<double> best_loss;
};

void fields(auto& visit, TrySettings& settings) {
  visit("aim", settings.aim);
  visit("bench", settings.bench);
  visit("best_loss", settings.best_loss);
}

/// A case is far behind if it would not be the best even with this share of its time taken off.
constexpr double outclassing_share = 1.0 / 3;

/// The main loop of the workers of `tune`.
[[noreturn]] void serve_tune(ParentConnection& parent);

}  // namespace clpipe::core
