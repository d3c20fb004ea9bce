#pragma once

#include <filesystem>

#include "data/region.hpp"
#include "data/type.hpp"

namespace clpipe::core {

/// An input error with no place, unless such elements make a picture. The other formats hold anything.
void require_png_can_hold(const std::filesystem::path& path, const Type& type, const Shape& shape);

}  // namespace clpipe::core
