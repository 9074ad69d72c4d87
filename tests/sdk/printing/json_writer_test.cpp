#include <keyrail/detail/json_writer.hpp>

#include "support/checks.hpp"

#include <cmath>

using kr::Json;

TEST_CASE("JSON values nest on one line") {
  const Json value =
      Json::object({{"a", Json::array({1, 0.5, true, Json(), "x"})}, {"b", Json::array({})}});
  CHECK(value.text() == R"({"a": [1, 0.5, true, null, "x"], "b": []})");
}

TEST_CASE("any bytes make a valid JSON string that a terminal does not act on") {
  CHECK(Json("\"\\\n\x1b\x7f").text() == R"("\"\\\u000a\u001b\u007f")");
  CHECK(Json("é€😀").text() == R"("é€😀")");
  CHECK(Json("\xc2\x9b").text() == R"("\u009b")");
  CHECK(Json("\xff\x80\xe2\x82").text() == R"("\ufffd\ufffd\ufffd\ufffd")");
}

TEST_CASE("numbers that JSON lacks become strings") {
  CHECK(Json::array({INFINITY, -INFINITY, -NAN}).text() == R"(["inf", "-inf", "nan"])");
}
