#include <keyrail/aten.hpp>
#include <keyrail/discovery.hpp>

#include "agreement.hpp"

using kr::DType;

TEST_CASE("copies convert between every pair of dtypes") {
  for (const DType to : kr::each_real_dtype) {
    for (const DType from : kr::each_real_dtype) {
      agree(Within::nothing, "copy_", {sample({16}, to), special_values(from)});
      agree(Within::nothing, "copy_", {sample({5, 32}, to), sample({32}, from)});
      for (const Layout layout : layouts) {
        agree(Within::nothing, "copy_", {sample({5, 32}, to, layout), sample({5, 32}, from)});
        agree(Within::nothing, "copy_", {sample({5, 32}, to), sample({5, 32}, from, layout)});
      }
    }
  }
}

TEST_CASE("a copy from a complex tensor is right or is refused") {
  const kr::Tensor source = kr::Tensor::empty({4}, DType::complex64, device());
  kr::fill_(kr::Tensor::over(source.storage(), DType::float32, {4, 2}), 0);
  kr::fill_(kr::Tensor::over(source.storage(), DType::float32, {4}, {2}), 3);
  const kr::Scope scope({.fallback = kr::Fallback::allow});

  Ints values;
  const auto error = error_of([&] { values = source.to(DType::float32).to_vector<int64_t>(); });

  CHECK((values == Ints{3, 3, 3, 3} || error == Contains("complex64")));
}

TEST_CASE("transposing copies are right at the edges of their tiles") {
  for (const DType dtype : {DType::float32, DType::bfloat16, DType::uint8, DType::int64}) {
    for (const Ints& sizes : std::vector<Ints>{{64, 64}, {33, 200}, {130, 3, 65}, {2, 40, 7, 9}}) {
      for (const Layout layout : {Layout::transposed, Layout::channels_last}) {
        agree(Within::nothing, "copy_", {sample(sizes, dtype), sample(sizes, dtype, layout)});
        agree(Within::nothing, "copy_", {sample(sizes, dtype, layout), sample(sizes, dtype)});
      }
    }
  }
}

TEST_CASE("a seed gives the random numbers that it does on the cpu") {
  const kr::Scope scope({.fallback = kr::Fallback::error});
  const auto draw = [](kr::Device place, int64_t count) {
    kr::manual_seed(-77);
    const kr::Tensor first = kr::uniform_(kr::Tensor::empty({count}, DType::float32, place));
    return kr::cat({first, kr::normal_(kr::empty_like(first))});
  };
  for (const int64_t count : {0, 1, 7, 4096, 5002}) {
    CHECK(difference(draw(device(), count), draw({}, count), Within::summation) == "");
  }
  const kr::Operator philox("rng::philox");
  CHECK(kr::route(philox, device()).kind == kr::RouteKind::native);
  CHECK(difference(philox.call(1027, INT64_MIN, (int64_t{1} << 32) - 9, device()),
                   philox.call(1027, INT64_MIN, (int64_t{1} << 32) - 9, kr::Device()),
                   Within::nothing) == "");
}

TEST_CASE("positions past 32 bits are reached" * doctest::test_suite("large")) {
  constexpr int64_t count = (int64_t{1} << 31) + 5;
  const kr::Tensor whole = kr::zeros({count + 1}, DType::uint8, device());
  // Being unaligned, these go one element at a time.
  const kr::Tensor shifted = kr::slice(whole, 0, 1);
  kr::add_(shifted, 2);
  kr::fill_(kr::slice(shifted, 0, count - 2), 9);

  CHECK(kr::slice(whole, 0, 0, 2).to_vector<int64_t>() == Ints{0, 2});
  CHECK(kr::slice(whole, 0, count - 2).to_vector<int64_t>() == Ints{2, 9, 9});
  CHECK(kr::argmax(shifted).item().to<int64_t>() == count - 2);
}
