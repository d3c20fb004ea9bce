#pragma once

#include <string_view>

namespace clpipe::core {

/// The files of html_page/, which the build joins into one page. The run's data goes between the two.
extern const std::string_view html_before_data;
extern const std::string_view html_after_data;

}  // namespace clpipe::core
