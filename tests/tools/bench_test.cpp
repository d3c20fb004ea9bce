#include <string>
#include <vector>

#include "report/rankings.hpp"

#include "support/catch.hpp"
#include "tools/bench.hpp"
#include "tools/bench_baseline.hpp"
#include "tools/bench_statistics.hpp"

namespace clpipe::core {
namespace {

Timing made_up(double median, double spread, uint64_t samples) { return {median, spread, 0, samples}; }

CaseResult timed_case(const std::string& id, double median, const std::string& device = "A") {
  return {
      .id = id, .device = device, .status = Status::passed, .bench = BenchResult{made_up(median, 0.01, 50)}};
}

}  // namespace

TEST_CASE("a timing is the median and half the distance between the quartiles") {
  const Timing odd = timing_of({5, 1, 1000, 2, 3});
  CHECK(odd.median == 3);
  CHECK(odd.spread == 1.5);
  CHECK(odd.least == 1);
  CHECK(odd.samples == 5);
  CHECK(timing_of({4, 1, 3, 2}).median == 2.5);
  CHECK(timing_of({4, 1, 3, 2}).spread == 0.75);
  CHECK(timing_of({7}).median == 7);
  CHECK(timing_of({7}).spread == 0);
}

TEST_CASE("a figure is steady once enough samples pin its median") {
  CHECK_FALSE(is_steady(made_up(1, 0, 9)));
  CHECK(is_steady(made_up(1, 0, 10)));
  CHECK_FALSE(is_steady(made_up(1, 0.1, 300)));
  CHECK(is_steady(made_up(1, 0.1, 400)));
}

TEST_CASE("a regression is beyond both the threshold and the noise") {
  struct Row {
    const char* what;
    Timing baseline;
    Timing now;
    bool regressed;
  };
  for (const Row& row : std::vector<Row>{
           {"beyond both", made_up(1, 0.01, 50), made_up(1.3, 0.01, 50), true},
           {"at the threshold", made_up(1, 0, 50), made_up(1.25, 0, 50), false},
           {"faster", made_up(1, 0, 50), made_up(0.1, 0, 50), false},
           {"quartiles overlap", made_up(1, 0.2, 100'000), made_up(1.3, 0.2, 100'000), false},
           {"a noisy baseline", made_up(1, 0.4, 500), made_up(1.3, 0, 500), false},
           {"too few samples", made_up(1, 0.1, 3), made_up(1.3, 0.1, 3), false},
           {"enough samples", made_up(1, 0.1, 30), made_up(1.3, 0.1, 30), true},
           {"few samples, far apart", made_up(1, 0.1, 3), made_up(10, 1, 3), true},
           {"a long tail, none fast", made_up(1, 0.01, 50), {5, 20, 4, 50}, true},
           {"a long tail, some fast", made_up(1, 0.01, 50), {5, 20, 1, 50}, false},
           {"below the clock's grain", made_up(1e-7, 0, 50), made_up(5e-7, 0, 50), false},
       }) {
    INFO(row.what);
    CHECK(is_regression(row.baseline, row.now, 0.25) == row.regressed);
  }
}

TEST_CASE("cases meet their baselines by id, on their own device if it has one") {
  const Baseline baseline("b.json",
                          {.cases = {timed_case("x", 1), timed_case("x", 5, "B"), timed_case("y", 1)}});
  RunResult run{
      .cases = {timed_case("x", 2), timed_case("x", 2, "B"), timed_case("y", 1, "B"), timed_case("z", 9)}};
  const auto statuses = [&] {
    std::string letters;
    for (const CaseResult& result : run.cases) letters += result.status == Status::passed ? 'p' : 'F';
    return letters;
  };
  SECTION("with a threshold") {
    const std::vector<Message> warnings = baseline.judge(run, {.threshold = 0.1});
    CHECK(statuses() == "Fppp");
    CHECK(
        run.cases[0].message ==
        "slower than the baseline: 2.00 s against 1.00 s (+100.0%); the limit is 10% and the noise 20.0 ms");
    CHECK(run.cases[1].bench->baseline->median == 5);
    CHECK_FALSE(run.cases[3].bench->baseline.has_value());
    REQUIRE(warnings.size() == 2);
    CHECK(warnings[0].text == "no baseline in 'b.json'");
    CHECK(warnings[1].text == "the device differs: the baseline ran on 'A', and this on 'B'");
  }
  SECTION("with none") {
    baseline.judge(run, {});
    CHECK(statuses() == "pppp");
  }
  SECTION("strictly") {
    baseline.judge(run, {.strict = true});
    CHECK(statuses() == "ppFF");
  }
}

TEST_CASE("a threshold is a percentage with its sign") {
  CHECK(parse_max_regression("50%") == 0.5);
  CHECK(parse_max_regression("12.5 %") == 0.125);
  CHECK(parse_max_regression("0%") == 0);
  for (const char* text : {"", "%", "10", "0.1", "-5%", "2,5%", "nan%", "inf%", "1e999%", "10%%"}) {
    INFO(text);
    CHECK_THROWS_AS(parse_max_regression(text), Error);
  }
}

TEST_CASE("durations have three digits") {
  CHECK(precise_duration(1.234e-3) == "1.23 ms");
  CHECK(precise_duration(0.99996e-3) == "1.00 ms");
  CHECK(precise_duration(45.67e-6) == "45.7 µs");
  CHECK(precise_duration(1234.5) == "1234 s");
}

}  // namespace clpipe::core
