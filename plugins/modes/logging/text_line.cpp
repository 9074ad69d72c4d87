#include "log_line.hpp"

namespace keyrail::logging {

TextLine::TextLine(const Call& call)
    : device_(call.device()), call_(text("[", device_, "] ", describe(call))) {
  if (call.site() != nullptr && *call.site()->module_path != '\0') {
    place_ = "  # " + printable(call.site()->module_path);
  }
}

std::string TextLine::finish(const Results& results) const {
  return text(call_, " -> ", describe(results, device_), place_);
}

std::string TextLine::finish(const Error& error) const {
  return text(call_, " failed: ", printable(error.message()), place_);
}

}  // namespace keyrail::logging
