// Each program runs on the cpu, where nothing falls back, and then on devices with no kernels. All
// of the storage that it works in must end the same, and so must its result and what that aliases.
#include "examples.hpp"

#include <functional>

namespace {

/// Gets a [40, 4] tensor whose elements count from 0, and gives any tensor.
using Program = std::function<Tensor(const Tensor&)>;

Tensor rows(const Tensor& x, int64_t first, int64_t count) {
  return kr::narrow(x, 0, first, count);
}
Tensor column(const Tensor& x, int64_t index) { return kr::select(x, 1, index); }

template <class... Args>
Tensor call(const char* name, const Args&... args) {
  return kr::Operator(name).call(args...);
}

struct Ending {
  Floats base;
  Floats result;
  Ints geometry;
  doctest::String error;
};

Ending run(const Program& program, kr::Device device) {
  const Tensor base = counting({40, 4}).to(device);
  Ending ending;
  ending.error = error_of([&] {
    const Tensor result = program(base);
    CHECK(result.device() == device);
    ending.result = floats_of(result);
    ending.geometry = sizes_of(result);
    if (shares_storage(result, base)) {
      ending.geometry.insert(ending.geometry.end(), result.strides().begin(),
                             result.strides().end());
      ending.geometry.push_back(result.storage_offset());
    }
  });
  ending.base = floats_of(base);
  return ending;
}

void check_as_on_cpu(const char* what, const Program& program, bool is_refused = false) {
  INFO(std::string(what));
  const kr::Scope quiet({.fallback = kr::Fallback::allow});
  kr::add_search_folder(TEST_PLUGINS "/plain");
  const Ending expected = run(program, {});
  INFO(expected.error);
  CHECK((expected.error != "(nothing was thrown)") == is_refused);
  for (const char* name : {"plain", "deferred", "deferred:1"}) {
    INFO(std::string(name));
    const Ending ending = run(program, test_device(name));
    INFO(ending.error);
    CHECK((ending.error != "(nothing was thrown)") == is_refused);
    CHECK(ending.base == expected.base);
    CHECK(ending.result == expected.result);
    CHECK(ending.geometry == expected.geometry);
  }
}

}  // namespace

TEST_CASE("the fallback reads views as the cpu does") {
  using X = const Tensor&;
  check_as_on_cpu("offset and transposed", [](X x) { return kr::neg(kr::t(rows(x, 33, 3))); });
  check_as_on_cpu("broadcast", [](X x) {
    return kr::expand(column(rows(x, 30, 4), 1), {4, 4}) * rows(x, 2, 4);
  });
  check_as_on_cpu("overlapping windows",
                  [](X x) { return kr::sum(kr::unfold(column(x, 3), 0, 3, 1), 1); });
  check_as_on_cpu("one tensor twice", [](X x) { return kr::mm(kr::t(x), x); });
  check_as_on_cpu("another dtype",
                  [](X x) { return call("aten::view.dtype", rows(x, 17, 1), DType::int16) & 255; });
  check_as_on_cpu("no elements", [](X x) { return kr::sum(rows(x, 39, 0), 0); });
}

TEST_CASE("the fallback writes in place as the cpu does") {
  using X = const Tensor&;
  check_as_on_cpu("between gaps",
                  [](X x) { return call("aten::neg_", column(rows(x, 21, 9), 2)); });
  check_as_on_cpu("from itself", [](X x) { return call("aten::mul_.Tensor", kr::t(x), kr::t(x)); });
  check_as_on_cpu("from an interleaved view",
                  [](X x) { return call("aten::add_.Tensor", column(x, 0), column(x, 1)); });
  check_as_on_cpu("from a far part",
                  [](X x) { return kr::copy_(rows(x, 36, 4), kr::t(rows(x, 0, 4))); });
  check_as_on_cpu("not pointwise", [](X x) { return call("aten::cumsum_", column(x, 1), 0); });
  check_as_on_cpu("a product of itself", [](X x) {
    const Tensor square = rows(x, 20, 4);
    return call("aten::addmm_", square, rows(x, 0, 4), rows(x, 4, 4));
  });
  check_as_on_cpu("by indices", [](X x) {
    const Tensor indices = Tensor::of<int64_t>({3, 0, 3}).to(x.device());
    return call("aten::index_add_", rows(x, 30, 4), 0, indices, rows(x, 1, 3));
  });
  check_as_on_cpu("by a mask", [](X x) {
    return call("aten::masked_fill_.Scalar", column(x, 3), column(x, 0) > 70, -1);
  });
  check_as_on_cpu("seen through an earlier view", [](X x) {
    const Tensor earlier = column(x, 1);
    call("aten::neg_", x);
    call("aten::add_.Scalar", rows(x, 5, 2), 1);
    return earlier;
  });
  check_as_on_cpu(
      "a shifted part of itself",
      [](X x) { return call("aten::add_.Tensor", rows(x, 1, 8), rows(x, 0, 8)); }, true);
  check_as_on_cpu(
      "a broadcast target",
      [](X x) {
        return call("aten::neg_", kr::expand(rows(x, 1, 1), {3, 4}));
      },
      true);
}

TEST_CASE("the fallback fills out= as the cpu does") {
  using X = const Tensor&;
  check_as_on_cpu("a dense part", [](X x) {
    return call("aten::mul.out", rows(x, 0, 2), rows(x, 2, 2), rows(x, 31, 2));
  });
  check_as_on_cpu("a strided part",
                  [](X x) { return call("aten::neg.out", column(x, 0), column(x, 3)); });
  check_as_on_cpu("a transposed part", [](X x) {
    return call("aten::mm.out", rows(x, 0, 4), rows(x, 4, 4), kr::t(rows(x, 25, 4)));
  });
  check_as_on_cpu("an argument", [](X x) { return call("aten::mul.out", x, x, x); });
  check_as_on_cpu("another dtype", [](X x) {
    return call("aten::mul.out", x, x, Tensor::empty({40, 4}, DType::float64, x.device()));
  });
  check_as_on_cpu("resized", [](X x) {
    return call("aten::neg.out", x, Tensor::empty({0}, DType::float32, x.device()));
  });
  check_as_on_cpu("two results", [](X x) {
    const Tensor indices = Tensor::empty({40}, DType::int64, x.device());
    kr::Operator("aten::sort.values")
        .call<std::tuple<Tensor, Tensor>>(column(x, 0), 0, true, column(x, 2), indices);
    return indices;
  });
  check_as_on_cpu("a list", [](X x) {
    return call("aten::cat.out", kr::TensorList{rows(x, 3, 1), rows(x, 0, 2)}, 0, rows(x, 20, 3));
  });
  check_as_on_cpu(
      "a shifted argument", [](X x) { return call("aten::neg.out", rows(x, 0, 8), rows(x, 1, 8)); },
      true);
}
