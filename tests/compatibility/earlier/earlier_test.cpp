#include <keyrail/discovery.hpp>

#include <array>

#include "support/checks.hpp"

TEST_CASE("a kernel is given no dtype or kind of value that its plugin was built without") {
  kr::add_search_folder(EARLIER_FOLDER);
  const kr::Operator op("earlier::ran");
  const kr::Tensor known = kr::Tensor::of<float>({1});
  const kr::Tensor newer = kr::Tensor::empty({1}, kr::DType::bfloat16);
  const auto ran_with = [&](size_t place, kr_value value) {
    std::array<kr_value, 5> args{};
    args[0] = {KR_KIND_TENSOR, 0, {.tensor = known.raw()}};
    args[1].kind = KR_KIND_INT;
    args.at(place) = value;
    kr_value result{};
    kr::check(kr::api().call(op.raw(), args.data(), args.size(), &result));
    return result.as.integer == 1;
  };
  const std::array<kr_tensor*, 2> both = {known.raw(), newer.raw()};

  CHECK(ran_with(1, {KR_KIND_INT, 0, {.integer = 2}}));
  CHECK(ran_with(2, {KR_KIND_TENSOR, 0, {.tensor = known.raw()}}));
  CHECK(ran_with(3, {KR_KIND_TENSOR_LIST, 1, {.tensors = both.data()}}));
  CHECK(ran_with(4, {KR_KIND_DTYPE, 0, {.integer = KR_FLOAT16}}));

  CHECK_FALSE(ran_with(0, {KR_KIND_TENSOR, 0, {.tensor = newer.raw()}}));
  CHECK_FALSE(ran_with(1, {KR_KIND_FLOAT, 0, {.real = 2}}));
  CHECK_FALSE(ran_with(2, {KR_KIND_TENSOR, 0, {.tensor = newer.raw()}}));
  CHECK_FALSE(ran_with(3, {KR_KIND_TENSOR_LIST, 2, {.tensors = both.data()}}));
  CHECK_FALSE(ran_with(4, {KR_KIND_DTYPE, 0, {.integer = KR_BFLOAT16}}));
}
