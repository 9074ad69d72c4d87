#include "samples.hpp"

TEST_CASE("copy_ converts between every pair of dtypes, with any strides") {
  Samples samples(1);
  for (const DType to : kr::each_real_dtype) {
    for (const DType from : kr::each_real_dtype) {
      for (int i = 0; i < (to == from ? 20 : 2); ++i) {
        const Ints sizes = samples.sizes();
        const Tensor source =
            samples.whole(i % 2 == 0 ? sizes : samples.broadcastable_to(sizes), from, 0, 99);
        const Tensor target = samples.whole(sizes, to, 0, 0);
        aten("copy_", target, source);
        check_elements(target,
                       tabulate(sizes, [&](const Ints& at) { return element(source, at); }));
      }
    }
  }
}

TEST_CASE("a transposed copy is right in its whole tiles and at its edges") {
  Samples samples(2);
  for (const DType dtype : {DType::uint8, DType::float16, DType::float32, DType::int64}) {
    for (const Ints& sizes : {Ints{67, 101}, Ints{3, 1500}, Ints{1500, 3}, Ints{64, 64}}) {
      const Tensor flat = tensor_of(elements(samples.whole(sizes, dtype, 0, 250)), dtype);
      const Tensor source = flat.restrided(sizes, {1, sizes[0]}, 0);
      check_elements(aten("copy_", Tensor::empty(sizes, dtype), source), elements(source));
    }
  }
}

TEST_CASE("floats become integers by truncation, and anything but zero is true") {
  const Tensor x = tensor_of({-2.9, -0.5, 0, 0.5, 2.9});
  check_elements(aten("copy_", Tensor::empty({5}, DType::int32), x), {-2, 0, 0, 0, 2});
  check_elements(aten("copy_", Tensor::empty({5}, DType::boolean), x), {1, 1, 0, 1, 1});
  check_elements(aten("copy_", Tensor::empty({1}, DType::boolean), tensor_of({not_a_number})), {1});
  check_elements(
      aten("copy_", Tensor::empty({2}, DType::uint8), tensor_of({256, -1}, DType::int64)),
      {0, 255});
}

TEST_CASE("every 16-bit float widens exactly, and floats narrow to the nearest, ties to even") {
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    const Tensor all = Tensor::empty({65536}, dtype);
    for (uint32_t bits = 0; bits < 65536; ++bits) {
      reinterpret_cast<uint16_t*>(all.bytes())[bits] = static_cast<uint16_t>(bits);
    }
    const Reals exact = elements(all);
    check_elements(aten("copy_", Tensor::empty({65536}, DType::float32), all), exact);

    Reals between;
    for (size_t i = 0; i + 1 < exact.size(); i += 3) {
      between.push_back(stored_as(
          DType::float32, exact[i] + (exact[i + 1] - exact[i]) * static_cast<double>(i % 5) / 4));
    }
    between.insert(between.end(), {65519, 65520, 3.4e38, -inf, 1e-30});
    check_elements(aten("copy_", Tensor::empty({std::ssize(between)}, dtype), tensor_of(between)),
                   between);
  }
}

TEST_CASE("fill_ sets a view's elements and no others") {
  for (const DType dtype : kr::each_real_dtype) {
    const Tensor all = tensor_of(Reals(12, 0), dtype);
    aten("fill_.Scalar", all.restrided({2, 3}, {5, 1}, 1), 1);
    check_elements(all, {0, 1, 1, 1, 0, 0, 1, 1, 1, 0, 0, 0});
  }
}

TEST_CASE("arange computes each element from the start, so that errors do not add up") {
  check_elements(aten("arange.start_step", 10, 0, -3), {10, 7, 4, 1});
  check_elements(aten("arange.start_step", 0, 1, 0.25, DType::float16), {0, 0.25, 0.5, 0.75});
  check_elements(aten("arange.start_step", 0, 1000, 0.1), tabulate({10000}, [](const Ints& at) {
                   return static_cast<double>(at[0]) * 0.1;
                 }));
  const int64_t large = (int64_t{1} << 60) + 1;
  CHECK(aten("arange.start_step", large, large + 2, 1).data<int64_t>()[1] == large + 1);
}

TEST_CASE("cat joins parts of any strides along any dimension") {
  Samples samples(3);
  for (int i = 0; i < 40; ++i) {
    Ints sizes = samples.sizes(500);
    const int64_t dim = samples.below(std::ssize(sizes));
    const int64_t first = sizes[dim];
    const Tensor a = samples.whole(sizes, kr::each_real_dtype[i % 10], 0, 99);
    sizes[dim] = i % 4;
    const Tensor b = samples.whole(sizes, a.dtype(), 0, 99);
    sizes[dim] += first;
    const std::vector<Tensor> parts = {a, tensor_of({}, a.dtype()), b};
    check_elements(aten("cat", parts, dim - std::ssize(sizes)), tabulate(sizes, [&](Ints at) {
                     const bool is_first = at[dim] < first;
                     at[dim] -= is_first ? 0 : first;
                     return element(is_first ? a : b, at);
                   }));
  }
}
