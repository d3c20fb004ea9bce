#include "replay/replayer.hpp"

#include <algorithm>

#include "base/diagnostic.hpp"

namespace clpipe::core {

/// A point of a lane that is still held back, until it gets the target's own token.
struct Replayer::Point final : Event {
  explicit Point(Replayer& made_by) : owner(made_by) {}

  const Token& issued() const {
    if (!token) owner.issue();
    if (!token) throw Error(Fault::driver, {.message = "an earlier command could not be submitted"});
    return token;
  }
  void wait() override { issued()->wait(); }
  Times times() const override { return issued()->times(); }

  Replayer& owner;
  Token token;
  /// The nodes of its batch that come just before it.
  std::vector<uint32_t> frontier;
};

ReplayNode& Replayer::next_node() {
  if (node_count_ == nodes_.size()) nodes_.emplace_back();
  nodes_[node_count_].words.clear();
  return nodes_[node_count_];
}

std::vector<uint32_t>& Replayer::frontier_of(size_t lane) {
  if (frontiers_.size() <= lane) frontiers_.resize(lane + 1);
  return frontiers_[lane];
}

void Replayer::submit(size_t lane) {
  launches_ += is_in_loop_ ? 1 : 0;
  if (!is_holding_) return target_.launch(lane, nodes_[node_count_]);
  const auto index = static_cast<uint32_t>(node_count_++);
  std::vector<uint32_t>& frontier = frontier_of(lane);
  for (const uint32_t earlier : frontier) edges_.emplace_back(earlier, index);
  frontier.assign(1, index);
  commands_.push_back({lane});
  if (node_count_ == tuning_.longest_batch) issue();
}

Token Replayer::record(size_t lane) {
  auto point = std::make_shared<Point>(*this);
  if (is_holding_) {
    point->frontier = frontier_of(lane);
    commands_.push_back({lane, point});
  } else {
    point->token = target_.record(lane);
  }
  return point;
}

void Replayer::wait(size_t lane, const Token& token) {
  const auto point = std::dynamic_pointer_cast<Point>(token);
  if (!point || !is_holding_) {
    issue();
    return target_.wait(lane, point ? point->issued() : token);
  }
  commands_.push_back({lane, point, true});
  if (point->token) return;
  std::vector<uint32_t>& frontier = frontier_of(lane);
  for (const uint32_t node : point->frontier) {
    if (std::ranges::find(frontier, node) == frontier.end()) frontier.push_back(node);
  }
}

void Replayer::note_pass(uint64_t passes_left, bool is_outermost) {
  is_in_loop_ = passes_left > 0;
  if (!is_in_loop_) {
    is_holding_ = false;
    launches_ = 0;
    launches_at_pass_ = {};
    return issue();
  }
  if (is_holding_) {
    if (node_count_ >= (is_outermost ? tuning_.outer_batch : tuning_.inner_batch)) issue();
    return;
  }
  const uint64_t last_pass = launches_ - launches_at_pass_[is_outermost ? 1 : 0];
  launches_at_pass_ = {launches_, is_outermost ? launches_ : launches_at_pass_[1]};
  is_holding_ = launches_ >= tuning_.warm_up && passes_left >= tuning_.least_passes &&
                last_pass * std::min(passes_left, tuning_.least_launches) >= tuning_.least_launches;
}

Replayer::Shape& Replayer::shape_of(std::span<const ReplayNode> nodes) {
  const auto found = std::ranges::find_if(shapes_, [&](const Shape& shape) {
    return std::ranges::equal(shape.kernels, nodes, {}, {}, &ReplayNode::kernel) && shape.edges == edges_;
  });
  if (found != shapes_.end()) {
    shapes_.splice(shapes_.begin(), shapes_, found);
    return shapes_.front();
  }
  if (shapes_.size() == tuning_.most_shapes) shapes_.pop_back();
  Shape& added = shapes_.emplace_front(Shape{.edges = edges_});
  for (const ReplayNode& node : nodes) added.kernels.push_back(node.kernel);
  return added;
}

ReplayTarget::Graph& Replayer::graph_for(Shape& shape, std::span<const ReplayNode> nodes) {
  auto& [chosen, other] = shape.recordings;
  if (std::ranges::equal(chosen.nodes, nodes)) return *chosen.graph;
  std::swap(chosen, other);
  if (!chosen.graph) chosen = {target_.make_graph(nodes, edges_), {nodes.begin(), nodes.end()}};
  for (size_t k = 0; k < nodes.size(); ++k) {
    if (chosen.nodes[k] == nodes[k]) continue;
    chosen.graph->update(k, nodes[k]);
    chosen.nodes[k] = nodes[k];
  }
  return *chosen.graph;
}

void Replayer::issue_one_by_one(std::span<const ReplayNode> nodes) {
  auto node = nodes.begin();
  for (const Command& command : commands_) {
    if (!command.point) {
      target_.launch(command.lane, *node++);
    } else if (command.is_wait) {
      if (command.point->token) target_.wait(command.lane, command.point->token);
    } else if (command.point.use_count() > 1) {
      command.point->token = target_.record(command.lane);
    }
  }
}

/// The graph runs in one lane. It comes after all that the batch's lanes have had so far, and before the
/// rest.
void Replayer::issue_as_graph(ReplayTarget::Graph& graph) {
  const size_t home = commands_.back().lane;
  std::vector<size_t> others;
  bool has_points = false;
  for (const Command& command : commands_) {
    if (command.lane != home && std::ranges::find(others, command.lane) == others.end())
      others.push_back(command.lane);
    if (command.is_wait && command.point->token) target_.wait(home, command.point->token);
    has_points = has_points || command.point;
  }
  for (const size_t lane : others) target_.wait(home, target_.record(lane));
  graph.launch(home);
  if (others.empty() && !has_points) return;
  const Token end = target_.record(home);
  for (const size_t lane : others) target_.wait(lane, end);
  for (const Command& command : commands_) {
    if (command.point && !command.is_wait) command.point->token = end;
  }
}

void Replayer::issue() {
  if (commands_.empty()) return;
  const std::span nodes(nodes_.data(), node_count_);
  try {
    Shape* const shape = nodes.size() > 1 ? &shape_of(nodes) : nullptr;
    if (shape != nullptr && ++shape->sightings >= tuning_.sightings) {
      issue_as_graph(graph_for(*shape, nodes));
    } else {
      issue_one_by_one(nodes);
    }
  } catch (const Error& error) {
    clear_batch();
    // The callers took these commands to have been submitted, so the device's state is unknown.
    throw Error(Fault::driver, error.diagnostic());
  }
  clear_batch();
}

void Replayer::clear_batch() {
  commands_.clear();
  node_count_ = 0;
  edges_.clear();
  for (std::vector<uint32_t>& frontier : frontiers_) frontier.clear();
}

void Replayer::forget() {
  issue();
  shapes_.clear();
}

}  // namespace clpipe::core
