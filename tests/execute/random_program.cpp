#include "execute/random_program.hpp"

#include <fmt/core.h>

#include <array>
#include <functional>
#include <random>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

// Each buffer is 4 rows of 128, and a row starts at a multiple of any device's alignment.
constexpr size_t buffer_count = 7;
constexpr size_t row = 128;
constexpr size_t rows = 4;

struct Model {
  std::vector<std::vector<uint32_t>> memory;
  std::array<uint32_t, 4> variables{};
  std::vector<uint32_t> passes = std::vector<uint32_t>(1000);
  std::vector<std::string> prints;
};

/// Some YAML, and what it does to the model.
template <class Result>
struct Written {
  std::string text;
  std::function<Result(Model&)> run;
};
using ModelStep = Written<void>;
using ModelValue = Written<uint32_t>;

/// What the steps that are being made may touch.
struct Territory {
  std::vector<size_t> written;
  std::vector<size_t> read;
  size_t variable = 0;
  std::vector<size_t> loops;
  size_t depth = 0;
  bool may_fork = true;
};

class ProgramMaker {
 public:
  explicit ProgramMaker(uint32_t seed) : random_(seed) {}

  ModelStep tangled() {
    const std::vector<size_t> all{0, 1, 2, 3};
    return group({.written = all, .read = all}, 3 + below(4));
  }

  ModelStep independent() {
    std::vector<ModelStep> bodies;
    for (size_t k = 0; k < 3; ++k) {
      bodies.push_back(group({{2 * k, 2 * k + 1}, {2 * k, 2 * k + 1, 6}, k + 1, {}, 1, false}, 2 + below(3)));
    }
    const ModelStep body = streams_of(bodies);
    return {fmt::format("[{{loop: 3, {}}}]", body.text), [=](Model& model) {
              for (int pass = 0; pass < 3; ++pass) body.run(model);
            }};
  }

 private:
  uint32_t below(size_t count) { return random_() % count; }
  size_t pick(const std::vector<size_t>& from) { return from[below(from.size())]; }
  size_t pick_other(const std::vector<size_t>& from, size_t taken) {
    size_t other = taken;
    while (other == taken) other = pick(from);
    return other;
  }

  /// From 0 to 3.
  ModelValue value(const Territory& area) {
    const uint32_t choice = below(6);
    if (choice == 0) {
      const size_t buffer = pick(area.read);
      const size_t at = below(row * rows);
      return {fmt::format("b{}[{}] % 4", buffer, at),
              [=](Model& model) { return model.memory[buffer][at] % 4; }};
    }
    if (choice == 1) {
      const size_t slot = area.variable;
      return {fmt::format("v{}", slot), [=](Model& model) { return model.variables[slot]; }};
    }
    if (choice < 4 && !area.loops.empty()) {
      const size_t loop = pick(area.loops);
      return {fmt::format("t{}", loop), [=](Model& model) { return model.passes[loop]; }};
    }
    const uint32_t constant = below(4);
    return {std::to_string(constant), [=](Model&) { return constant; }};
  }

  ModelStep bump(const Territory& area) {
    const size_t buffer = pick(area.written);
    const ModelValue k = value(area);
    const ModelValue line = value(area);
    const bool whole = below(2) == 0;
    const std::string region = whole ? "" : fmt::format("[({0}) * 128 : ({0}) * 128 + 128]", line.text);
    return {fmt::format(R"(run: bump, global: {}, args: ["b{}{}", "{}"])", whole ? row * rows : row, buffer,
                        region, k.text),
            [=](Model& model) {
              const uint32_t added = k.run(model);
              const size_t first = whole ? 0 : line.run(model) * row;
              for (size_t at = first; at < first + (whole ? row * rows : row); ++at) {
                model.memory[buffer][at] = model.memory[buffer][at] * 5 + added;
              }
            }};
  }

  ModelStep mix(const Territory& area) {
    const size_t to = pick(area.written);
    const size_t from = pick_other(area.read, to);
    const size_t from_row = below(rows);
    const size_t to_row = below(rows);
    return {fmt::format(R"(run: mix, args: ["b{}[{}, :]", "b{}[{}, :]"])", from, from_row, to, to_row),
            [=](Model& model) {
              for (size_t k = 0; k < row; ++k) {
                uint32_t& target = model.memory[to][to_row * row + k];
                target = target * 3 + model.memory[from][from_row * row + k];
              }
            }};
  }

  /// A block of rows and columns.
  struct Block {
    size_t top = 0;
    size_t left = 0;
    size_t height = 0;
    size_t width = 0;

    std::string text() const { return fmt::format("[{}:{}, {}:{}]", top, top + height, left, left + width); }
    size_t at(size_t k) const { return (top + k / width) * row + left + k % width; }
  };

  Block moved(Block block) {
    block.top = below(rows - block.height + 1);
    block.left = below(row - block.width + 1);
    return block;
  }
  Block block() { return moved({.height = 1 + below(rows), .width = below(2) == 0 ? row : 1 + below(row)}); }

  ModelStep copy(const Territory& area) {
    const size_t to = pick(area.written);
    const size_t from = pick_other(area.read, to);
    const Block source = block();
    const Block target = moved(source);
    return {fmt::format(R"(copy: "b{}{}", to: "b{}{}")", from, source.text(), to, target.text()),
            [=](Model& model) {
              for (size_t k = 0; k < source.height * source.width; ++k)
                model.memory[to][target.at(k)] = model.memory[from][source.at(k)];
            }};
  }

  ModelStep fill(const Territory& area) {
    const size_t to = pick(area.written);
    const size_t from = pick(area.read);
    const Block target = block();
    const ModelValue k = value(area);
    const bool uniform = below(2) == 0;
    const std::string mirrored = uniform ? "" : fmt::format(" + b{}[511 - i] / 2", from);
    return {fmt::format(R"(fill: "b{}{}", with: "{}{}")", to, target.text(), k.text, mirrored),
            [=](Model& model) {
              const uint32_t added = k.run(model);
              const std::vector<uint32_t> before = model.memory[from];
              for (size_t n = 0; n < target.height * target.width; ++n) {
                model.memory[to][target.at(n)] = added + (uniform ? 0 : before[511 - target.at(n)] / 2);
              }
            }};
  }

  ModelStep swap(const Territory& area) {
    const size_t a = pick(area.written);
    const size_t b = pick_other(area.written, a);
    return {fmt::format("swap: [b{}, b{}]", a, b),
            [=](Model& model) { model.memory[a].swap(model.memory[b]); }};
  }

  ModelStep set(const Territory& area) {
    const ModelValue k = value(area);
    const size_t slot = area.variable;
    return {fmt::format(R"(set: {{v{}: "{}"}})", slot, k.text),
            [=](Model& model) { model.variables[slot] = k.run(model); }};
  }

  ModelStep print(const Territory& area) {
    const ModelValue k = value(area);
    const uint32_t tag = below(1000);
    return {fmt::format(R"(print: "{} ${{{}}}")", tag, k.text),
            [=](Model& model) { model.prints.push_back(fmt::format("{} {}", tag, k.run(model))); }};
  }

  ModelStep loop(Territory area) {
    const ModelValue count = value(area);
    const size_t id = loops_++;
    area.loops.push_back(id);
    ++area.depth;
    const ModelStep body = group(area, 1 + below(3));
    const ModelValue stop = value(area);
    const bool has_until = below(3) == 0;
    const std::string until =
        has_until ? fmt::format(R"(until: "{} == 0 or t{} == 2", )", stop.text, id) : "";
    return {fmt::format(R"(loop: "{}", as: t{}, {}steps: {})", has_until ? "3" : count.text, id, until,
                        body.text),
            [=](Model& model) {
              const uint32_t passes = has_until ? 3 : count.run(model);
              for (uint32_t pass = 0; pass < passes; ++pass) {
                model.passes[id] = pass;
                body.run(model);
                if (has_until && stop.run(model) == 0) break;
              }
            }};
  }

  static ModelStep streams_of(const std::vector<ModelStep>& bodies) {
    std::vector<std::string> texts;
    texts.reserve(bodies.size());
    for (const ModelStep& body : bodies) texts.push_back(fmt::format("s{}: {}", texts.size(), body.text));
    return {fmt::format("streams: {{{}}}", join(texts, ", ")), [=](Model& model) {
              for (const ModelStep& body : bodies) body.run(model);
            }};
  }

  ModelStep streams(Territory area) {
    ++area.depth;
    std::vector<ModelStep> bodies(2 + below(2));
    for (ModelStep& body : bodies) {
      area.variable = below(2);
      body = group(area, 1 + below(3));
    }
    return streams_of(bodies);
  }

  ModelStep action(const Territory& area) {
    if (area.depth < 3 && below(2 + area.depth) == 0)
      return area.may_fork && below(2) == 0 ? streams(area) : loop(area);
    switch (below(12)) {
      case 0: return set(area);
      case 1: return print(area);
      case 2: return swap(area);
      case 3:
      case 4: return fill(area);
      case 5:
      case 6: return copy(area);
      case 7:
      case 8: return bump(area);
      default: return mix(area);
    }
  }

  ModelStep group(const Territory& area, size_t length) {
    std::vector<ModelStep> steps;
    std::vector<std::string> texts;
    while (steps.size() < length) {
      const ModelStep step = action(area);
      const ModelValue condition = value(area);
      const bool has_when = below(5) == 0;
      texts.push_back(fmt::format("{{{}{}}}", step.text,
                                  has_when ? fmt::format(R"(, when: "{} != 1")", condition.text) : ""));
      steps.push_back({"", [=](Model& model) {
                         if (!has_when || condition.run(model) != 1) step.run(model);
                       }});
    }
    return {"[" + join(texts, ", ") + "]", [=](Model& model) {
              for (const ModelStep& step : steps) step.run(model);
            }};
  }

  std::mt19937 random_;
  size_t loops_ = 0;
};

}  // namespace

RandomProgram make_random_program(uint32_t seed, bool independent, size_t passes) {
  Model model;
  std::string text = "memory:\n";
  for (uint32_t buffer = 0; buffer < buffer_count; ++buffer) {
    text += fmt::format("  b{0}: {{type: uint, shape: [4, 128], init: 7 * i + {0}}}\n", buffer);
    std::vector<uint32_t>& values = model.memory.emplace_back();
    for (uint32_t k = 0; k < row * rows; ++k) values.push_back(7 * k + buffer);
  }
  ProgramMaker maker(seed);
  const ModelStep steps = independent ? maker.independent() : maker.tangled();
  for (size_t pass = 0; pass < passes; ++pass) steps.run(model);
  text += fmt::format("steps:\n  - set: {{v0: 0, v1: 0, v2: 0, v3: 0}}\n  - loop: {}\n    steps: {}\n",
                      passes, steps.text);
  return {text, model.memory, model.prints};
}

}  // namespace clpipe::core
