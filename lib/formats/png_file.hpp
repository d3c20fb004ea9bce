#pragma once

#include <filesystem>

#include "data/region.hpp"
#include "data/type.hpp"

namespace clpipe::core {

/// Throws an input error with no place if a PNG file cannot hold this type and shape. The other formats can
/// hold any.
void require_png_can_hold(const std::filesystem::path& path, const Type& type, const Shape& shape);

}  // namespace clpipe::core
