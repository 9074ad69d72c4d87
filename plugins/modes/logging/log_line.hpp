// The two formats of a line. Each is made before the call, which may change its arguments' shapes,
// and finished after it with the results or the error.
#pragma once

#include <keyrail/call_text.hpp>
#include <keyrail/detail/json_writer.hpp>

namespace keyrail::logging {

/// [cpu] aten::softmax.int(float32[1, 10], dim=1) -> float32[1, 10]  # head.softmax
class TextLine {
 public:
  explicit TextLine(const Call& call);

  std::string finish(const Results& results) const;
  std::string finish(const Error& error) const;

 private:
  Device device_;
  std::string call_;
  std::string place_;
};

/// {"operator": "aten::softmax.int", "device": "cpu", "module": "head", "args": {...}, ...}
class JsonLine {
 public:
  explicit JsonLine(const Call& call);

  std::string finish(const Results& results) const;
  std::string finish(const Error& error) const;

 private:
  std::string with(const char* key, const Json& value) const;

  Json::Members members_;
};

}  // namespace keyrail::logging
