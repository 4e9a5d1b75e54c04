#include "systemc/trace/json_text.h"

#include <nlohmann/json.hpp>

namespace heddle {

std::string json_text(std::string_view text) {
  std::string json = nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  // JSON allows "</script>" and "<!--" in a string, and HTML would act on them.
  for (std::size_t place = 0; (place = json.find('<', place)) != std::string::npos;)
    json.replace(place, 1, "\\u003c");
  return json;
}

}  // namespace heddle
