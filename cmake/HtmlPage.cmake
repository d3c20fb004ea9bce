# Joins the page, style and scripts in `folder` into one text, and adds it to `target` as the constants
# that report/html_page.hpp declares.
function(clpipe_embed_html_page target folder)
  file(READ "${folder}/page.html" page)
  file(READ "${folder}/style.css" style)
  set(inputs "${folder}/page.html" "${folder}/style.css")
  set(script "")
  # page.js draws the page, so it comes last. The others only define things, and may come in any order.
  file(GLOB scripts CONFIGURE_DEPENDS "${folder}/*.js")
  list(REMOVE_ITEM scripts "${folder}/page.js")
  foreach(path IN LISTS scripts ITEMS "${folder}/page.js")
    file(READ "${path}" text)
    string(APPEND script "${text}\n")
    list(APPEND inputs "${path}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})

  set(data ")page\"sv;\nconst std::string_view clpipe::core::html_after_data = R\"page(")
  string(CONFIGURE "${page}" page @ONLY)
  file(CONFIGURE OUTPUT html_page.cpp @ONLY CONTENT [[
#include "report/html_page.hpp"
using namespace std::string_view_literals;
const std::string_view clpipe::core::html_before_data = R"page(@page@)page"sv;
]])
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/html_page.cpp")
endfunction()
