#include "base/text.hpp"
#include "expr/world.hpp"
#include "support/catch.hpp"

namespace clpipe::core::test {
namespace {

using Table = std::vector<std::pair<std::string, std::string>>;

/// A value with its kind: reals end in `r`, and ulongs in `u`.
std::string typed(Number value) {
  return to_string(value) + (value.kind == Kind::real               ? "r"
                             : value.kind == Kind::unsigned_integer ? "u"
                                                                    : "");
}

void check_table(const Table& table, const std::function<std::string(World&, const std::string&)>& run) {
  for (const auto& row : table) {
    INFO(row.first);
    World world = small_world();
    std::string got;
    const Diagnostic error = error_of([&] { got = run(world, row.first); });
    CHECK((error.where.file ? error.render() : got) == row.second);
  }
}

void check_values(const Table& table) {
  check_table(table, [](World& world, const std::string& text) { return typed(world.value(text)); });
}

std::string element_values(World& world, const std::string& text, size_t lanes, size_t lane) {
  std::vector<std::string> values;
  for (const Number value : world.elements(text, {"out", {2, 3}, lanes, Scalar::i32}, lane))
    values.push_back(to_string(value));
  return join(values, " ");
}

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST_CASE("literals") {
  check_values({{"12", "12"},
                {"0xFf", "255"},
                {"0b11", "3"},
                {"1_000", "1000"},
                {"1e6", "1000000r"},
                {".5 + 5.", "5.5r"},
                {"0.1f", "0.10000000149011612r"},
                {"0x1p-3", "0.125r"},
                {"0x1.8p1f", "3r"},
                {"0x1e+1", "31"},
                {"1e-999", "0r"},
                {"5e-324", "5e-324r"},
                {"true", "true"},
                {"-.Inf", "-infr"},
                {".nan", "nanr"},
                {"pi", "3.141592653589793r"},
                {"9223372036854775808", "9223372036854775808u"},
                {"-9223372036854775808", "-9223372036854775808"},
                {"1\xc2\xa0+\n2", "3"},
                {"1.00000005960464478f", "1.0000001192092896r"}});
}

TEST_CASE("operators bind and convert as in C and Python") {
  check_values({{"1 + 2 * 3", "7"},
                {"10 - 4 - 3", "3"},
                {"-7 / 2", "-3"},
                {"-7 % 2", "-1"},
                {"-2 ** 2", "-4"},
                {"2 ** 3 ** 2", "512"},
                {"2.0 ** -1", "0.5r"},
                {"(-2) ** 63", "-9223372036854775808"},
                {"1 << 2 + 1", "8"},
                {"1 | 0x2 ^ 3 & 2", "1"},
                {"-8 >> 1", "-4"},
                {"not 1 == 2", "true"},
                {"!1 == 2", "false"},
                {"1 or 0 and 0", "true"},
                {"0 ? 1 : 0 ? 2 : 3", "3"},
                {"1 if 0 else 2 if 1 else 3.0", "2r"},
                {"ulong(0) - 1", "18446744073709551615u"},
                {"-1 < ulong(1)", "false"},
                {"true + true", "2"},
                {"+true", "1"},
                {"~5", "-6"},
                {"0 and 1 / 0", "false"},
                {"a[9] if zero else t", "2"},
                {"-9223372036854775808 % -1", "0"},
                {"device.is_gpu", "6"}});
}

TEST_CASE("casts and functions") {
  check_values({{"uchar(300)", "44"},
                {"char(200)", "-56"},
                {"int(-2.9)", "-2"},
                {"uint(-0.5)", "0"},
                {"unsigned int(-1)", "4294967295"},
                {"Real(0.1)", "0.10000000149011612r"},
                {"float(1e300)", "infr"},
                {"half(2049.0000001)", "2050r"},
                {"float(2 ** 60 + 2 ** 36 + 1) == 2 ** 60 + 2 ** 37", "true"},
                {"as_float(0x3f800000)", "1r"},
                {"as_uint(1.0)", "1065353216"},
                {"as_int(0xffffffff)", "-1"},
                {"as_uint(nan) == 0x7fc00000", "true"},
                {"as_ushort(-2.0)", "49152"},
                {"as_ulong(nan) == 0x7ff8000000000000", "true"},
                {"min(3, 1, 2)", "1"},
                {"max(1, nan, 2)", "nanr"},
                {"clamp(9, 1, 2.5)", "2.5r"},
                {"clamp(1, nan, 2)", "nanr"},
                {"abs(-3)", "3"},
                {"round(-2.5)", "-3r"},
                {"fmod(7, -4)", "3r"},
                {"pow(2, 10)", "1024r"},
                {"log2(8) + exp(0) + log(1) + cos(0) + tan(0) + tanh(0) + erf(0)", "5r"},
                {"atan2(0, -1) == pi", "true"},
                {"isinf(-inf) and not isnan(3)", "true"},
                {"ceil_div(7, 2)", "4"},
                {"ceil_div(-7, 2)", "-3"},
                {"round_up(1e3, 64)", "1024"},
                {"sizeof(float3) + sizeof(unsigned short)", "18"},
                {"sizeof(Body)", "32"},
                {"epsilon(Real) == 2.0 ** -23", "true"},
                {"len(m)", "6"},
                {"len(a[1:-1])", "4"},
                {"shape(m, 1)", "3"}});
}

TEST_CASE("elements and reductions") {
  check_values({{"a[t]", "2"},
                {"m[1][2] + m[1, 0] + m[4]", "12r"},
                {"v[1].y + v[1].s3", "12"},
                {"p[1].pos.z", "8r"},
                {"p[1].links[t - 1]", "11"},
                {"a[4.0]", "4"},
                {"initial(s)[0]", "9"},
                {"sorted(s)[0]", "-200"},
                {"sorted(initial(s))[1]", "4"},
                {"sorted(s[:3])[2]", "3"},
                {"sorted(x)[0]", "-3r"},
                {"isnan(sorted(x)[2])", "true"},
                {"sum(a)", "15"},
                {"mean(a)", "2.5r"},
                {"min(s)", "-200"},
                {"max(abs(a - m))", "0r"},
                {"max(x)", "nanr"},
                {"count(a > 1)", "4"},
                {"any(a > 5)", "false"},
                {"all(a[:-1] < a[1:])", "true"},
                {"sum(a[::2])", "6"},
                {"sum(a[1:t * 3:3])", "5"},
                {"sum(m[:, 1])", "5r"},
                {"sum(m[:, -1])", "7r"},
                {"sum(m[1][1:])", "9r"},
                {"all(a[2:] == i)", "true"},
                {"all(m == 3 * i0 + i1)", "true"},
                {"sum(v)", "276"},
                {"all(v == 4 * a + lane)", "true"},
                {"sum(v[1])", "22"},
                {"sum(p.mass)", "108r"},
                {"sum(s[a])", "106"},
                {"max(a - mean(a))", "2.5r"},
                {"sum(none)", "0r"},
                {"all(none > 0)", "true"},
                {"sum(k for k in range(10, 0, -3))", "22"},
                {"count(1 for y in range(4) for x in range(y) if x)", "3"},
                {"sum(n for n in range(n))", "15"},
                {"max(sum(m[y, :]) for y in range(2))", "12r"},
                {"sum(2 ** 62 if k < 20 else -2 ** 62 for k in range(40))", "0"}});
}

TEST_CASE("element formulas") {
  const auto scalars = [](World& world, const std::string& text) {
    return element_values(world, text, 1, 0);
  };
  check_table({{"10 * i0 + i1", "0 1 2 10 11 12"},
               {"2 * a + initial(s)", "9 10 11 0 13 14"},
               {"sorted(s)", "-200 -1 2 2 3 300"},
               {"a[i - 1] if i > 0 else -1", "-1 0 1 2 3 4"},
               {"6 / a if a else 0", "0 6 3 2 1 1"},
               {"v.w + p.links[1]", "8 18 28 38 48 58"},
               {"big[10:40:5]", "10 15 20 25 30 35"},
               {"sum(m[i0, :])", "3 3 3 12 12 12"},
               {"sum(a[:i + 1])", "0 1 3 6 10 15"},
               {"sum(a[k] for k in range(i))", "0 0 1 3 6 10"},
               {"count(s == i1)", "0 0 2 0 0 2"},
               {"sum(v[i])", "6 22 38 54 70 86"},
               {"mean(k for k in range(i + 1))", "0 0.5 1 1.5 2 2.5"},
               {"min(none) if i > 9 else 1", "1 1 1 1 1 1"}},
              scalars);
  check_table(
      {{"v + lane", "4 8 12 16 20 24"}, {"v[1] + a", "6 7 8 9 10 11"}, {"sum(v)", "276 276 276 276 276 276"}},
      [](World& world, const std::string& text) { return element_values(world, text, 4, 2); });
  World world = small_world();
  const auto is_uniform = [&](const char* text) {
    return ElementFormula(parsed(text), world, {"out", {6}, 4}).is_uniform();
  };
  CHECK(is_uniform("lane + sum(a) + v[t]"));
  for (const char* text : {"i0", "a", "uniform(0, 1)", "sum(k * i for k in range(2))"})
    CHECK(!is_uniform(text));
}

TEST_CASE("very uneven ranges give the same sums") {
  const auto sums = World().elements("sum(k for k in range(3000 if i == 7 else i % 2))", {"out", {500}});
  CHECK(sums[7].as_long() == 3000 * 2999 / 2);
  CHECK(sums[8].as_long() == 0);
}

TEST_CASE("only what is needed is read, once") {
  const auto reads = [](World& world, const std::string& text) {
    world.value(text);
    return join(world.reads, " ");
  };
  check_table({{"big[5]", "big[5:6]"},
               {"sum(big[4:10])", "big[4:10]"},
               {"len(big)", ""},
               {"t or big[1]", ""},
               {"sum(k * big[t] * max(big[7:9]) for k in range(5000))", "big[2:3] big[7:9]"}},
              reads);
  World world = small_world();
  const ElementFormula formula(parsed("big + big[0]"), world, {"out", {100}});
  const ElementEvaluator evaluator(formula, world, {20, 30}, 0);
  CHECK(join(world.reads, " ") == "big[20:30] big[0:1]");
  const Uses uses = Formula(parsed("len(m) + initial(a)[t] + a[t]"), world).uses();
  CHECK(uses.buffers == std::vector<BufferRef>{{0, true}, {0, false}});
  CHECK(uses.variables == std::vector<size_t>{0});
}

TEST_CASE("compiling finds constants and spelled types, and leaves mistakes of value for later") {
  World world = small_world();
  const auto compiled = [&](const char* text) { return Formula(parsed(text), world); };
  CHECK(compiled("2 * n if len(a) else t").constant() == Number::of_long(12));
  CHECK(!compiled("1 / 0").constant());
  CHECK(compiled("-0.1f").spelled_type() == Scalar::f32);
  CHECK(compiled("uint(n)").spelled_type() == Scalar::u32);
  CHECK(!compiled("0.1f * 2").spelled_type());
  CHECK(is_spelled_nan(world.value("float(nan) if t else 0").as_real()));
  CHECK(!RegionFormula(parsed("a[9:]"), world).constant());
}

TEST_CASE("a dropped remainder warns only where it is used as a real") {
  const auto warns = [](World& world, const std::string& text) {
    Formula(parsed(text), world).used_as(Scalar::f32, world).evaluate(world);
    return std::to_string(world.warnings.size());
  };
  check_table({{"1 / 3", "1"},
               {"t / 3 * 2 * pi", "1"},
               {"float(t / 3)", "1"},
               {"ceil(n / 4)", "1"},
               {"sum(a / 2)", "1"},
               {"0.5 < 1 / 2", "1"},
               {"6 / 3", "0"},
               {"t / 2", "0"},
               {"long(1 / 3)", "0"},
               {"m[t / 3]", "0"},
               {"7 / 2 % 2", "0"},
               {"1 / 3 if zero else t / 3 > 0", "1"},
               {"t / 3 if zero else 1", "0"},
               {"1.0 / 3", "0"},
               {"t & 1 == 0", "1"},
               {"(t & 1) == 0", "0"}},
              warns);
  World world;
  world.elements("i / 1500", {"out", {3000}, 1, Scalar::i32});
  world.elements("i * 4 / 2", {"out", {3000}, 1, Scalar::f32});
  CHECK(world.warnings.empty());
  world.elements("i / 1500", {"out", {3000}, 1, Scalar::f32});
  CHECK(world.warnings ==
        std::set<std::string>{
            "e:1:1: warning: this division of integers drops a remainder, and its result is used as a real\n"
            "    1 | i / 1500\n"
            "      | ^~~~~~~~\n"
            "      = for a real quotient, make one side real, as in 1.0 / 3; if it is meant, write long(i / "
            "1500)\n"});
}

TEST_CASE("a verdict says why") {
  const auto judged = [](World& world, const std::string& text) {
    const Verdict verdict = Formula(parsed(text), world).judge(world, true);
    const char* outcome = verdict.met_nan ? "nan" : verdict.holds ? "holds" : "fails";
    return fmt::format("{}{}: {}", outcome, verdict.looked ? "" : " unseen", join(verdict.explanation, "; "));
  };
  const std::string advice = "a NaN; to test for one, use isnan(...)";
  check_table(
      {{"a[1] == 1", "holds: "},
       {"n == 5", "fails: n is 6"},
       {"x[0] == 0.1", "fails: x[0] is 0.1 (0.10000000149011612)"},
       {"t > 0 and abs(sum(a) - n) < 1", "fails: abs(sum(a) - n) is 9; sum(a) is 15; n is 6"},
       {"t > 5 or not n", "fails: t is 2; n is 6"},
       {"all(s[:-1] >= s[1:])",
        "fails: all(s[:-1] >= s[1:]) finds 2 of 5 false, the first at i = 1; s[:-1] is -1; s[1:] is 2"},
       {"all(m < 4)",
        "fails: all(m < 4) finds 2 of 6 false, the first at i = 4 (coordinates [1, 1]); m is 4"},
       {"all(v < 7)", "fails: all(v < 7) finds 17 of 24 false, the first at i = 1, lane 3; v is 7"},
       {"all(m[y, x] != 5 for y in range(2) for x in range(3))",
        "fails: all(m[y, x] != 5 for y in range(2) for x in range(3)) finds 1 of 6 false, the first at y = "
        "1, at x = 2; m[y, x] is 5"},
       {"any(a > 9)", "fails: any(a > 9) finds 0 of 6 true"},
       {"all(none > 0)", "holds unseen: "},
       {"count(none) == 0 and all(a[:a[0]])", "holds unseen: "},
       {"all(none > 0) and n == 6", "holds: "},
       {"isnan(x[1]) and count(isnan(x)) == 2", "holds: "},
       {"not (x[1] > 1)", "nan: '(x[1] > 1)' compares " + advice + "; x[1] is nan"},
       {"nan != 1", "nan: 'nan != 1' compares " + advice},
       {"any(x < 1)", "nan: 'x < 1' compares " + advice + "; x is nan; at i = 1"},
       {"count(x[2:]) > 0",
        "nan: 'x[2:]' tests " + advice + "; x[2:] is nan, which looks like unwritten memory; at i = 3"},
       {"x[1]", "nan: x[1] is nan; a NaN is neither true nor false"},
       {"all(isnan(x) or x < 1)", "holds: "}},
      judged);
}

TEST_CASE("text takes values, names and regions") {
  const auto printed = [](World& world, const std::string& text) {
    return TextFormula(parse_template(SourceText::standalone("e", text)), world, TextFormula::Use::print)
        .evaluate(world);
  };
  check_table({{"", ""},
               {"$ ${n}${t > 1} $${n}", "$ 6true ${n}"},
               {"${input} ${Real}", "photo.png float"},
               {"${x[0]} ${x[0] * 1}", "0.1 0.10000000149011612"},
               {"${m} ${none} ${sorted(s)[t:]}", "[[0, 1, 2], [3, 4, 5]] [] [2, 2, 3, 300]"},
               {"${v[:2]} ${v[1].s2}", "[(0, 1, 2, 3), (4, 5, 6, 7)] 6"},
               {"${p[0]}", "{pos.x: 0, pos.y: 1, pos.z: 2, mass: 3, links[0]: 4, links[1]: 5}"},
               {"${p[1].pos} ${p[:2].mass}", "(6, 7, 8) [3, 9]"},
               {"${big}", "[0, 1, 2, 3, 4, 5, 6, 7, ..., 92, 93, 94, 95, 96, 97, 98, 99]"},
               {"a ${n",
                "e:1:3: error: this '${' is never closed\n    1 | a ${n\n      |   ^~\n      = for a plain "
                "'${', write '$${'\n"}},
              printed);
  World world = small_world();
  const auto folder = [&](const char* text) {
    return TextFormula(parse_template(SourceText::standalone("e", text)), world).folder();
  };
  CHECK(folder("${input}.bak").value() == "/data");
  CHECK(!folder("out/${input}"));
}

TEST_CASE("ranges and counts") {
  const auto listed = [](World& world, const std::string& text) {
    IntegerRange range;
    const std::string problem =
        error_of([&] { range = RangeFormula(parsed(text), world).evaluate(world); }).message;
    return problem != "no error" ? problem
                                 : fmt::format("{} from {} by {}", range.count, range.start, range.step);
  };
  check_table({{"1e3", "1000 from 0 by 1"},
               {"range(-2)", "0 from 0 by 1"},
               {"range(t, 9, 3)", "3 from 2 by 3"},
               {"range(3, -1, -1)", "4 from 3 by -1"},
               {"range(-9223372036854775808, 9223372036854775807)",
                "18446744073709551615 from -9223372036854775808 by 1"},
               {"-1", "a count cannot be negative, but this is -1"},
               {"2.5", "a count must be a whole number, but this is 2.5"},
               {"range(1, 2, 0)", "the step of a range cannot be 0"},
               {"range()", "range takes (stop), (start, stop) or (start, stop, step)"}},
              listed);
}

TEST_CASE("nesting is bounded, and a long run of operators is not nesting") {
  const std::vector<std::array<std::string, 3>> nests = {
      {"(", "t", ")"},         {"- ", "t", ""},     {"abs(", "t", ")"},           {"a[", "t", "]"},
      {"0 + (", "t", ")"},     {"(", "t", " + 0)"}, {"0 if zero else ", "t", ""}, {"initial(", "a", ")"},
      {"min(t, 3, ", "t", ")"}};
  for (const auto& [before, core, after] : nests) {
    INFO(before);
    World world = small_world();
    const auto nested = [&](size_t depth, const std::string& inside) {
      return repeated(before, depth) + inside + repeated(after, depth);
    };
    const bool is_memory = core == "a";
    const std::string text = nested(996, core) + (is_memory ? "[2]" : "");
    CHECK(world.value(text).as_long() == 2);
    CHECK(!Formula(parsed(text + " == 3 and 1"), world).judge(world, true).holds);
    CHECK(world.elements(nested(996, is_memory ? "a" : "i"), {"out", {6}})[2].as_long() == 2);
    CHECK(error_of([&] { parsed(nested(1001, core)); }).message ==
          "this expression nests deeper than the limit of 1000");
  }
  World world = small_world();
  CHECK(world.value("1" + repeated(" + 1", 100'000)).as_long() == 100'001);
  CHECK(world.value("t" + repeated(" + 2 - 1", 50'000) + " + 0.5").as_real() == 50'002.5);
  CHECK(
      world.elements("t" + repeated(" + t", 200) + repeated(" + a - 1", 20'000), {"out", {6}})[3].as_long() ==
      40'402);
  CHECK(world.value("max(t" + repeated(", 1", 10'000) + ")").as_long() == 2);
  CHECK(error_of([&] { parsed("p" + repeated(".x", 100'000)); }).message ==
        "this expression nests deeper than the limit of 1000");
}

}  // namespace
}  // namespace clpipe::core::test
