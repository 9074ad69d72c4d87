#include "loader/located_json.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <istream>
#include <map>
#include <optional>
#include <sstream>
#include <system_error>
#include <tuple>
#include <vector>

#include "failure.hpp"

namespace keyrail::core {
namespace {

constexpr off_t max_bytes = off_t{256} * 1024;
constexpr size_t max_depth = 32;
// At the end of each object, the parser looks through all that stand beside it.
constexpr size_t max_objects = 4096;
// The standard library matches patterns recursively, so a long string would exhaust the stack.
constexpr size_t max_string_bytes = 1024;
// Each value's place repeats all the keys above it.
constexpr size_t max_place_bytes = size_t{64} << 20;

[[noreturn]] void refuse_unreadable() {
  throw FileFault("cannot be read: " + std::generic_category().message(errno));
}

std::string read_file(const std::string& path) {
  // Not blocking, or a pipe with this name would hang every program that looks for plugins.
  struct File {
    int descriptor;
    ~File() { close(descriptor); }
  } const file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat facts {};
  if (file.descriptor < 0 && errno == ENOENT && lstat(path.c_str(), &facts) == 0) {
    throw FileFault("is a dangling link: the file that it names does not exist");
  }
  if (file.descriptor < 0 || fstat(file.descriptor, &facts) != 0) {
    refuse_unreadable();
  }
  if (!S_ISREG(facts.st_mode)) {
    throw FileFault("is not a regular file");
  }
  if (facts.st_size > max_bytes) {
    throw FileFault(join("is larger than ", max_bytes / 1024, " KiB"));
  }
  std::string text(facts.st_size, '\0');
  const ssize_t count = read(file.descriptor, text.data(), text.size());
  if (count < 0) {
    refuse_unreadable();
  }
  text.resize(count);
  return text;
}

bool is_too_long(const nlohmann::json& value) {
  return value.is_string() && value.get_ref<const std::string&>().size() > max_string_bytes;
}

// Follows the parser's events to know the place and the line of each value.
class Locator {
 public:
  using Event = nlohmann::json::parse_event_t;

  explicit Locator(const std::string& text) : text_(text), stream_(text) {}

  /// The lines, by place. Throws FileFault for the first thing that is wrong.
  std::map<std::string, size_t> locate() {
    try {
      std::ignore = nlohmann::json::parse(stream_, [this](int, Event event, nlohmann::json& value) {
        see(event, value);
        return true;
      });
    } catch (const nlohmann::json::parse_error& error) {
      // "[json.exception.parse_error.101] parse error at line 3, column 7: syntax error ..."
      const std::string message = error.what();
      throw FileFault(message.substr(message.find("line ")));
    } catch (const nlohmann::json::out_of_range&) {
      refuse("a number is too large");
    }
    return std::move(lines_);
  }

 private:
  struct Level {
    std::string place;
    bool is_array;
    size_t count = 0;
  };

  void see(Event event, const nlohmann::json& value) {
    if (event == Event::object_start && ++objects_ > max_objects) {
      refuse(join("the file holds more than ", max_objects, " objects"));
    }
    if (is_too_long(value)) {
      refuse(join("a string is longer than ", max_string_bytes, " bytes"));
    }
    if (event == Event::object_end || event == Event::array_end) {
      levels_.pop_back();
    } else if (event == Event::key) {
      place_ = join(levels_.back().place, "[", value.get_ref<const std::string&>(), "]");
      if (!lines_.emplace(place_, line()).second) {
        refuse(join("the key ", value.dump(), " is given twice"));
      }
    } else {
      if (!levels_.empty() && levels_.back().is_array) {
        place_ = join(levels_.back().place, "[", levels_.back().count++, "]");
      }
      lines_.emplace(place_, line());
      if (event != Event::value) {
        levels_.push_back({place_, event == Event::array_start});
      }
    }
    if ((place_bytes_ += place_.size()) > max_place_bytes) {
      refuse("the file is at fault here or later, and too intricate to say where");
    }
    if (levels_.size() > max_depth) {
      refuse(join("values nest more than ", max_depth, " deep"));
    }
  }

  // That of the last character read, which is not counted itself: a number ends one past its end.
  size_t line() {
    const auto read =
        static_cast<size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < read; ++counted_) {
      line_ += text_[counted_] == '\n' ? 1 : 0;
    }
    return line_;
  }

  [[noreturn]] void refuse(const std::string& why) {
    throw FileFault(join("line ", line(), ": ", why));
  }

  const std::string& text_;
  std::istringstream stream_;
  std::vector<Level> levels_;
  std::string place_;
  std::map<std::string, size_t> lines_;
  size_t objects_ = 0;
  size_t place_bytes_ = 0;
  size_t counted_ = 0;
  size_t line_ = 1;
};

// Every program reads every manifest, so this only tells whether the Locator has something to say.
std::optional<nlohmann::json> parse_if_sound(const std::string& text) {
  using Event = Locator::Event;
  size_t objects = 0;
  size_t keys_given = 0;
  size_t keys_kept = 0;
  const auto see = [&](size_t depth, Event event, const nlohmann::json& value) {
    objects += event == Event::object_start ? 1 : 0;
    keys_given += event == Event::key ? 1 : 0;
    keys_kept += event == Event::object_end ? value.size() : 0;
    const bool opens = event == Event::object_start || event == Event::array_start;
    if ((opens && depth >= max_depth) || objects > max_objects || is_too_long(value)) {
      throw FileFault("is past a limit");
    }
    return true;
  };
  try {
    nlohmann::json root = nlohmann::json::parse(text, see);
    return keys_given == keys_kept ? std::make_optional(std::move(root)) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

size_t LocatedJson::line_of(const std::string& place) const {
  const std::map<std::string, size_t> lines = Locator(text).locate();
  const auto found = lines.find(place);
  return found != lines.end() ? found->second : 1;
}

LocatedJson read_json(const std::string& path) {
  std::string text = read_file(path);
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
    throw FileFault("is empty");
  }
  // The parser would take a NUL for the end of the text.
  if (text.find('\0') != std::string::npos) {
    throw FileFault("line 1: is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  }
  std::optional<nlohmann::json> root = parse_if_sound(text);
  if (!root) {
    Locator(text).locate();
  }
  return {std::move(text), std::move(root.value())};
}

}  // namespace keyrail::core
