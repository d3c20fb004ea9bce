#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "expand/grid.hpp"

namespace clpipe::core {

/// As much of a grid's `where` as can be compiled once for all of its points. Evaluating `where` in a case's
/// own scope is a hundred times slower, which matters when it keeps one point in thousands.
///
/// It takes `where` apart at `and`, puts the definitions of params and constants in place of their names, and
/// keeps the parts that then need nothing but numeric axes.
class QuickWhere final : private Context {
 public:
  /// The grid must have a `where`, and must outlive this.
  QuickWhere(const Grid& grid, const Pipeline& pipeline);

  /// The value of `where` at these places on the axes, or none if only the case's own scope can tell.
  std::optional<bool> evaluate(const std::vector<uint64_t>& places);

 private:
  void add(const Expression& condition, const Pipeline& pipeline);
  bool expand_names(Expression& expression, const Pipeline& pipeline, size_t& room) const;

  Number variable(size_t slot, const Location& /*where*/) override {
    return grid_.axes[slot].number((*places_)[slot]);
  }
  const std::byte* read(BufferRef /*buffer*/, Range /*elements*/) override { throw Unresolved(); }
  void warn(const Location& /*where*/, std::string /*message*/, std::vector<std::string> /*notes*/) override {
  }

  const Grid& grid_;
  std::vector<Formula> parts_;
  bool has_every_part_ = true;
  const std::vector<uint64_t>* places_ = nullptr;
};

}  // namespace clpipe::core
