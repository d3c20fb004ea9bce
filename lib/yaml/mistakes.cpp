#include "yaml/mistakes.hpp"

namespace clpipe::core {

constexpr size_t most_messages = 200;

void Mistakes::error(Location where, std::string message, std::vector<std::string> notes) {
  ++count_;
  if (++shown_ > most_messages) return;
  if (shown_ == most_messages) notes.emplace_back("the file's further mistakes are not shown");
  sink_.error(std::move(where), std::move(message), std::move(notes));
}

bool Mistakes::is_full() const { return shown_ >= most_messages; }

void Mistakes::warn(Location where, std::string message, std::vector<std::string> notes) {
  if (++warnings_ <= most_messages) sink_.warn(std::move(where), std::move(message), std::move(notes));
}

}  // namespace clpipe::core
