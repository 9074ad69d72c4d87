#include <keyrail/value.hpp>

#include "support/checks.hpp"

TEST_CASE("a value owns a deep copy, and shares its tensors") {
  const kr::Tensor tensor = kr::Tensor::of<float>({1, 2});
  kr::Value list;
  {
    const std::string word = "word";
    const Ints ints = {4, 5};
    const std::vector<kr_value> items = {kr::box(word), kr::box(ints), kr::box(tensor), {}};
    list = items;
  }
  kr::Value copy = list;
  CHECK(kr::describe(copy.raw()) == "['word', [4, 5], float32[2], None]");
  CHECK(tensor.raw()->references == 3);
  list = copy = {};
  CHECK(tensor.raw()->references == 1);
}

TEST_CASE("reading a value as another kind is an error") {
  CHECK(error_of([] { kr::Value(1.5).as<int64_t>(); }) == "expected int, got float");
  CHECK(error_of([] { kr::Value().tensor(); }) == "expected Tensor, got None");
  CHECK_FALSE(kr::Value().as<std::optional<double>>().has_value());
}

TEST_CASE("a tensor's elements must match its sizes, and be read as its dtype") {
  CHECK(error_of([] { kr::Tensor::of<float>({1, 2, 3}, {2, 2}); }) == Contains("need 4 elements"));
  CHECK(error_of([] { kr::Tensor::of<float>({1}).data<double>(); }) == Contains("got float32"));
  CHECK(error_of([] { kr::Tensor::of<float>({1}).size(1); }) == Contains("expected -1 to 0"));
}

TEST_CASE("printable text keeps UTF-8, and escapes controls and stray bytes") {
  CHECK(kr::printable("caf\xc3\xa9 \xf0\x9f\x99\x82") == "caf\xc3\xa9 \xf0\x9f\x99\x82");
  CHECK(kr::printable("a\x1b[2J\n") == "a\\x1b[2J\\x0a");
  CHECK(kr::printable("\xc2\x9b\xff\xe2\x82") == "\\xc2\\x9b\\xff\\xe2\\x82");
}
