#include <string>
#include <string_view>
#include <vector>

#include "expand/sweep.hpp"

#include "base/text.hpp"
#include "pipeline/load.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {
namespace {

/// `words` are such as `n=1` for -p, and `+n=1,2` for --sweep.
std::vector<Case> make_sweep(const std::string& sweep, std::string_view words = "",
                             const DeviceInfo* device = nullptr) {
  Diagnostics diagnostics;
  const LoadedFile file = load_text(
      "params: {n: 4, m: 1, twice: 2 * n, in: {text: a.npy}}\nconstants: {C: 1}\ndefines: {D: x}\n"
      "types: {T: int}\nverify: [assert: true]\n" +
          (sweep.empty() ? "" : "sweep: " + sweep),
      "folder/p.yaml", diagnostics);
  REQUIRE(diagnostics.empty());
  std::vector<Override> overrides;
  for (std::string_view word : split(words, ' ')) {
    if (word.empty()) continue;
    const bool is_axis = word[0] == '+';
    word.remove_prefix(is_axis ? 1 : 0);
    const size_t equals = word.find('=');
    overrides.push_back({std::string(word.substr(0, equals)), std::string(word.substr(equals + 1)), is_axis});
  }
  const Sweep made(file.pipelines.at(0), overrides, device);
  std::vector<Case> cases;
  for (const SweepPoint point : made.list()) cases.push_back(made[point]);
  return cases;
}

std::string ids_of(const std::vector<Case>& cases) {
  std::vector<std::string> ids;
  ids.reserve(cases.size());
  for (const Case& each : cases) ids.push_back(each.id);
  return join(ids, " ");
}

}  // namespace

TEST_CASE("a sweep gives these cases") {
  const auto [sweep, words, ids] = GENERATE(table<std::string, std::string, std::string>({
      {"", "", "p"},
      {"", "n=7 elsewhere=1", "p"},
      {"{n: [1, 2], T: [int, unsigned int]}", "",
       "p[n=1,T=int] p[n=1,T=unsigned int] p[n=2,T=int] p[n=2,T=unsigned int]"},
      {"{n: range(5, 0, -2)}", "", "p[n=5] p[n=3] p[n=1]"},
      {"{m: range(n)}", "n=2", "p[m=0] p[m=1]"},
      {"{n: [2 ** 10, 0x10, 1e-3, 0.1f, true]}", "", "p[n=1024] p[n=16] p[n=0.001] p[n=0.1] p[n=true]"},
      {"{C: [1, 1.0, uint(1)]}", "", "p[C=1] p[C=1.0] p[C=uint(1)]"},
      {"{n: [1, 2], m: [n, twice]}", "n=3", "p[n=3,m=n] p[n=3,m=twice]"},
      {"{D: range(2), in: [x.npy, {text: y.npy}]}", "D=7", "p[D=7,in=x.npy] p[D=7,in=y.npy]"},
      {"{D: range(2), seed: 5}", "", "p[D=0,seed=5] p[D=1,seed=5]"},
      {"{n: [1, 2], m: [1, 2]}", "n=8 n=9", "p[n=9,m=1] p[n=9,m=2]"},
      {"{n: [1, 2]}", "+m=max(1,2),3 +n=range(7,8)", "p[n=7,m=2] p[n=7,m=3]"},
      {"{n: range(4), m: range(4), where: n * m == 2}", "", "p[n=1,m=2] p[n=2,m=1]"},
      {"{n: range(4), where: twice > 2}", "", "p[n=2] p[n=3]"},
      {"{n: [1, 2.5], where: n > 2}", "", "p[n=2.5]"},
      {"{T: [char, long], where: sizeof(T) > m}", "", "p[T=long]"},
      {"{n: [1, 2], where: false}", "", ""},
      {"{n: [1, 2], where: n < device.compute_units}", "", "p[n=1] p[n=2]"},
      {"[{n: 10, m: 45}, {n: 20, m: 190}, {}]", "", "p[n=10,m=45] p[n=20,m=190] p"},
      {"[{n: [10, 20], m: 1}, {n: 20, m: 2}, {m: 3}]", "n=2e1", "p[n=20,m=1] p[n=20,m=2]"},
      {"[{n: range(10 ** 12, 0, -5)}, {n: range(9)}]", "n=10", "p[n=10]"},
      {"[{T: int, m: 1}, {T: long, m: 2}]", "T=long", "p[T=long,m=2]"},
      {"[{n: [1, 2]}, {n: [2, 3]}]", "", "p[n=1] p[n=2] p[n=3]"},
      {"[{C: 1}, {C: 1.0}]", "", "p[C=1] p[C=1]#2"},
      {"[{n: 1}, {m: 2}]", "+n=5", "p[n=5] p[m=2,n=5]"},
  }));
  CAPTURE(sweep, words);
  CHECK(ids_of(make_sweep(sweep, words)) == ids);
}

TEST_CASE("a sweep is refused") {
  const auto [sweep, words, message] = GENERATE(table<std::string, std::string, std::string>({
      {"{n: [1, 2, 1]}", "", "the axis 'n' has this value twice"},
      {"{n: range(0)}", "", "the axis 'n' has no values, so there would be no case"},
      {"{n: [1, 2], m: range(twice)}", "", "a range in a sweep cannot depend on an axis"},
      {"", "+n=1,,2", "a value of 'n' is missing here"},
      {"[{n: 1, m: 1}, {n: 2, m: 2}]", "n=1 m=2", "no map in the sweep of 'p' lists n=1 with m=2"},
      {"{n: range(100001)}", "", "the sweep is past the limit of 100,000 cases"},
      {"{n: range(2 ** 20), m: range(2 ** 62), where: false}", "",
       "with the 4611686018427387904 values of 'm', the sweep is past the limit of 10 million cases before "
       "'where'"},
  }));
  CAPTURE(sweep, words);
  CHECK(error_of([&text = sweep, &given = words] { make_sweep(text, given); }) == message);
}

TEST_CASE("a sweep may be as long as the limit") {
  const std::vector<Case> sweep = make_sweep("{n: range(1000), m: range(100)}");
  REQUIRE(sweep.size() == 100'000);
  CHECK(sweep[99'999].id == "p[n=999,m=99]");
}

TEST_CASE("a sweep asks the device") {
  DeviceInfo device;
  device.compute_units = 2;
  CHECK(ids_of(make_sweep("{n: [1, 2], where: n < device.compute_units}", "", &device)) == "p[n=1]");
  CHECK(ids_of(make_sweep("{n: [2, 3, device.compute_units]}", "", &device)) ==
        "p[n=2] p[n=3] p[n=device.compute_units]");
  CHECK_THROWS_AS(make_sweep("{n: [device.compute_units]}"), Unresolved);
}

TEST_CASE("settings show each case's values") {
  const Case second = make_sweep("{n: [1, 5]}", "m=twice+1")[1];
  REQUIRE(second.settings.size() == 2);
  CHECK(second.settings[0].axis.has_value());
  CHECK(!second.settings[1].axis.has_value());
  CHECK(std::get<Number>(second.settings[1].shown) == Number::of_long(11));
}

TEST_CASE("a path is relative to where it is spelled") {
  const auto folder = [](const std::vector<Case>& sweep) {
    return std::get<PathSpec>(sweep[0].settings.at(0).value).folder;
  };
  CHECK(folder(make_sweep("{in: b.npy}")) == "folder");
  CHECK(folder(make_sweep("{in: b.npy}", "in=c.npy")).empty());
  CHECK(folder(make_sweep("", "+in=c.npy")).empty());
}

}  // namespace clpipe::core
