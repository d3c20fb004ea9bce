#pragma once

#include <array>
#include <list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "device/device.hpp"

// A launch costs the host several times as much as a node of a graph that is launched whole. So in a long
// loop the launches of all queues are held back and gathered into batches. A batch that keeps coming back
// with the same kernels in the same order is replayed as a graph, and only the arguments that differ are set
// again.

namespace clpipe::core {

/// One launch, as its back end has encoded it.
struct ReplayNode {
  bool operator==(const ReplayNode&) const = default;

  /// Nodes of a graph can change their words, but not their kernel.
  void* kernel = nullptr;
  std::vector<uint64_t> words;
};

/// What a back end does for a Replayer. A lane is an in-order queue.
class ReplayTarget {
 public:
  class Graph {
   public:
    virtual ~Graph() = default;
    /// Changes later launches of the graph, and none that has been made.
    virtual void update(size_t index, const ReplayNode& node) = 0;
    virtual void launch(size_t lane) = 0;
  };
  /// Pairs of indices: the second node comes after the first, whose index is the lower. They are in the order
  /// of the second.
  using Edges = std::vector<std::pair<uint32_t, uint32_t>>;

  virtual ~ReplayTarget() = default;
  virtual void launch(size_t lane, const ReplayNode& node) = 0;
  virtual Token record(size_t lane) = 0;
  virtual void wait(size_t lane, const Token& token) = 0;
  virtual std::unique_ptr<Graph> make_graph(std::span<const ReplayNode> nodes, const Edges& edges) = 0;
};

/// Stands between the queues of one device and its back end. Commands reach the target in an order that keeps
/// each lane's own, and every wait.
class Replayer {
 public:
  /// The defaults come from these costs on an H100: 3 µs for a plain launch, 0.9 µs for a node, and 6 µs to
  /// build one.
  struct Tuning {
    /// A loop is held back once it has made `warm_up` launches, and has this many passes and launches to go.
    uint64_t warm_up = 64;
    uint64_t least_passes = 16;
    uint64_t least_launches = 2048;
    /// A batch of this length ends with the pass of an outermost loop, of any loop, and at once.
    size_t outer_batch = 128;
    size_t inner_batch = 1024;
    size_t longest_batch = 4096;
    /// A batch becomes a graph when it is seen this often.
    size_t sightings = 4;
    size_t most_shapes = 32;
  };

  Replayer(ReplayTarget& target, Tuning tuning) : target_(target), tuning_(tuning) {}
  Replayer(const Replayer&) = delete;

  /// Returns a node with no words, for the caller to fill and then `submit`.
  ReplayNode& next_node();
  void submit(size_t lane);
  /// As in Queue. A token may stand for a later point than the one that was recorded.
  Token record(size_t lane);
  void wait(size_t lane, const Token& token);
  void note_pass(uint64_t passes_left, bool is_outermost);

  /// Gives the target all that is held back. Call it before using a lane in any other way.
  void issue();
  /// Drops the graphs, as before one of their kernels is unloaded.
  void forget();

 private:
  struct Point;
  /// A launch if it has no point.
  struct Command {
    size_t lane = 0;
    std::shared_ptr<Point> point;
    bool is_wait = false;
  };
  struct Recording {
    std::unique_ptr<ReplayTarget::Graph> graph;
    std::vector<ReplayNode> nodes;
  };
  struct Shape {
    std::vector<void*> kernels;
    ReplayTarget::Edges edges;
    size_t sightings = 0;
    /// The first was launched last. The second is updated while the first runs.
    std::array<Recording, 2> recordings;
  };

  std::vector<uint32_t>& frontier_of(size_t lane);
  Shape& shape_of(std::span<const ReplayNode> nodes);
  ReplayTarget::Graph& graph_for(Shape& shape, std::span<const ReplayNode> nodes);
  void issue_one_by_one(std::span<const ReplayNode> nodes);
  void issue_as_graph(ReplayTarget::Graph& graph);
  void clear_batch();

  ReplayTarget& target_;
  Tuning tuning_;
  bool is_holding_ = false;
  /// Launches since the outermost loop began, and that count when the last pass of any loop, and of that one,
  /// began.
  uint64_t launches_ = 0;
  std::array<uint64_t, 2> launches_at_pass_{};
  bool is_in_loop_ = false;

  // The batch. Nodes past `node_count_` are spare, so that a launch allocates nothing.
  std::vector<Command> commands_;
  std::vector<ReplayNode> nodes_;
  size_t node_count_ = 0;
  ReplayTarget::Edges edges_;
  /// By lane, the nodes that its next one must come after.
  std::vector<std::vector<uint32_t>> frontiers_;

  /// The one that was used last is first.
  std::list<Shape> shapes_;
};

}  // namespace clpipe::core
