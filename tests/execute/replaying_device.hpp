#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "replay/replayer.hpp"
#include "support/recording_device.hpp"

namespace clpipe::core {

/// A RecordingDevice behind a Replayer, as a GPU is in the CUDA back end. A graph runs its nodes in the last
/// order that its edges allow, so a missing edge changes the result.
class ReplayingDevice final : public Device, private ReplayTarget {
 public:
  struct Counts {
    size_t plain_launches = 0;
    size_t graphs = 0;
    size_t graph_launches = 0;
    size_t updates = 0;
  };

  ReplayingDevice(RecordingDevice& inner, Replayer::Tuning tuning)
      : inner_(inner), replayer_(*this, tuning) {}

  Counts counts;

  const DeviceInfo& info() const override { return inner_.info(); }
  const CompilerInfo& compiler() const override { return inner_.compiler(); }
  std::unique_ptr<Queue> make_queue(bool timed) override {
    lanes_.push_back(inner_.make_queue(timed));
    return std::make_unique<Lane>(*this, lanes_.size() - 1);
  }
  std::unique_ptr<Buffer> make_buffer(size_t bytes) override { return inner_.make_buffer(bytes); }
  std::unique_ptr<Buffer> make_buffer_from(std::span<const std::byte> contents) override {
    return inner_.make_buffer_from(contents);
  }
  std::unique_ptr<Buffer> make_shared_buffer(std::shared_ptr<std::byte> memory, size_t bytes) override {
    return inner_.make_shared_buffer(std::move(memory), bytes);
  }
  std::unique_ptr<Buffer> make_part(Buffer& whole, Range bytes) override {
    return inner_.make_part(whole, bytes);
  }
  std::unique_ptr<Buffer> make_image(const ImageFormat& format) override { return inner_.make_image(format); }
  std::unique_ptr<Sampler> make_sampler(const SamplerMode& mode) override {
    return inner_.make_sampler(mode);
  }
  BuildOutcome build(ProgramForm form, std::string_view bytes, const std::string& options) override {
    return inner_.build(form, bytes, options);
  }

 private:
  using Work = std::function<void(Queue&)>;

  class Lane final : public Queue {
   public:
    Lane(ReplayingDevice& device, size_t index) : device_(device), index_(index) {}

    void launch(const Launch& launch, Token* done) override {
      std::string key = fmt::format("launch {} {}", fmt::ptr(launch.kernel), launch.size.global[0]);
      for (const Launch::Argument& argument : launch.arguments) {
        const auto* memory = std::get_if<Launch::Memory>(&argument);
        key +=
            memory != nullptr ? fmt::format(" {}", memory->id) : text_of(std::get<Launch::Value>(argument));
      }
      submit(launch.kernel, key, [launch](Queue& queue) { queue.launch(launch, nullptr); }, done);
    }
    void fill(Buffer& buffer, Range bytes, std::span<const std::byte> pattern, Token* done) override {
      submit(
          &device_.lanes_,
          fmt::format("fill {} {} {}{}", buffer.id(), bytes.begin, bytes.end, text_of(pattern)),
          [&buffer, bytes, kept = std::vector(pattern.begin(), pattern.end())](Queue& queue) {
            queue.fill(buffer, bytes, kept, nullptr);
          },
          done);
    }
    void copy(Buffer& from, Buffer& to, const CopyShape& shape, Token* done) override {
      submit(
          &device_.works_,
          fmt::format("copy {} {}{}", from.id(), to.id(), text_of(std::as_bytes(std::span(&shape, 1)))),
          [&from, &to, shape](Queue& queue) { queue.copy(from, to, shape, nullptr); }, done);
    }
    void write(Buffer& buffer, Range bytes, size_t unit,
               FunctionRef<void(size_t, std::span<std::byte>)> produce, Token* done) override {
      direct().write(buffer, bytes, unit, produce, done);
    }
    void read(Buffer& buffer, Range bytes, size_t unit,
              FunctionRef<void(size_t, std::span<const std::byte>)> consume, Token* done) override {
      direct().read(buffer, bytes, unit, consume, done);
    }
    void read_and_finish(std::span<const Download> downloads) override {
      direct().read_and_finish(downloads);
    }
    void map(Buffer& shared) override { direct().map(shared); }
    void unmap(Buffer& shared) override { direct().unmap(shared); }
    void finish() override { direct().finish(); }
    void flush() override {}
    Token record() override { return device_.replayer_.record(index_); }
    void wait(const Token& token) override { device_.replayer_.wait(index_, token); }
    void note_pass(uint64_t passes_left, bool is_outermost) override {
      device_.replayer_.note_pass(passes_left, is_outermost);
    }

   private:
    static std::string text_of(std::span<const std::byte> bytes) {
      return " " + std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }

    Queue& direct() {
      device_.replayer_.issue();
      return *device_.lanes_[index_];
    }

    /// A node's one word is the number of its work, which is the same for equal keys.
    void submit(void* kernel, const std::string& key, Work work, Token* done) {
      const auto [number, is_new] = device_.numbers_.try_emplace(key, device_.works_.size());
      if (is_new) device_.works_.push_back(std::move(work));
      device_.replayer_.next_node() = {kernel, {number->second}};
      device_.replayer_.submit(index_);
      if (done != nullptr) *done = record();
    }

    ReplayingDevice& device_;
    size_t index_;
  };

  class FakeGraph final : public Graph {
   public:
    FakeGraph(ReplayingDevice& device, std::span<const ReplayNode> nodes, const Edges& edges)
        : device_(device), nodes_(nodes.begin(), nodes.end()) {
      std::vector<bool> is_placed(nodes.size());
      const std::function<void(uint32_t)> place = [&](uint32_t node) {
        if (is_placed[node]) return;
        is_placed[node] = true;
        for (const auto& edge : std::ranges::equal_range(edges, node, {}, &Edges::value_type::second))
          place(edge.first);
        order_.push_back(node);
      };
      for (auto node = static_cast<uint32_t>(nodes.size()); node-- > 0;) place(node);
    }

    void update(size_t index, const ReplayNode& node) override {
      if (nodes_[index].kernel != node.kernel) throw std::logic_error("a node cannot change its kernel");
      nodes_[index] = node;
      ++device_.counts.updates;
    }
    void launch(size_t lane) override {
      for (const uint32_t node : order_) device_.works_[nodes_[node].words[0]](*device_.lanes_[lane]);
      ++device_.counts.graph_launches;
    }

   private:
    ReplayingDevice& device_;
    std::vector<ReplayNode> nodes_;
    std::vector<uint32_t> order_;
  };

  void launch(size_t lane, const ReplayNode& node) override {
    works_[node.words[0]](*lanes_[lane]);
    ++counts.plain_launches;
  }
  Token record(size_t lane) override {
    Token token = lanes_[lane]->record();
    lanes_[lane]->flush();
    return token;
  }
  void wait(size_t lane, const Token& token) override { lanes_[lane]->wait(token); }
  std::unique_ptr<Graph> make_graph(std::span<const ReplayNode> nodes, const Edges& edges) override {
    ++counts.graphs;
    return std::make_unique<FakeGraph>(*this, nodes, edges);
  }

  RecordingDevice& inner_;
  std::vector<std::unique_ptr<Queue>> lanes_;
  std::vector<Work> works_;
  std::map<std::string, size_t> numbers_;
  Replayer replayer_;
};

}  // namespace clpipe::core
