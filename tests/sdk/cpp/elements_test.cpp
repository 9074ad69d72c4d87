#include <keyrail/elements.hpp>

#include "support/checks.hpp"

using kr::DType;
using kr::Tensor;
using Floats = std::vector<float>;

TEST_CASE("elements are read in row-major order, whatever the strides and the offset") {
  const Tensor base = Tensor::of<float>({0, 1, 2, 3, 4, 5, 6, 7});
  const auto flat = [&](kr::IntList sizes, kr::IntList strides, int64_t offset) {
    const Tensor view = base.restrided(sizes, strides, offset);
    const Floats elements = kr::flat_elements(view).to_vector<float>();
    CHECK(kr::flat_elements(kr::copy_with_strides(view, {})).to_vector<float>() == elements);
    return elements;
  };
  CHECK(flat({2, 2}, {1, 3}, 1) == Floats{1, 4, 2, 5});
  CHECK(flat({2, 2}, {4, 1}, 2) == Floats{2, 3, 6, 7});
  CHECK(flat({2, 2}, {1, 0}, 6) == Floats{6, 6, 7, 7});
  CHECK(flat({}, {}, 5) == Floats{5});
  CHECK(flat({0, 3}, {3, 1}, 0).empty());
}

TEST_CASE("a complex element is two real ones, both ways") {
  const Tensor complex = Tensor::empty({2, 2}, {1, 2}, DType::complex64);
  kr::assign_flat_elements(complex, Tensor::of<float>({0, 1, 2, 3, 4, 5, 6, 7}));
  CHECK(Tensor::over(complex.storage(), DType::float32, {8}).to_vector<float>() ==
        Floats{0, 1, 4, 5, 2, 3, 6, 7});
  CHECK(kr::flat_elements(complex).to_vector<float>() == Floats{0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(kr::flat_elements(complex.restrided({1}, {1}, 3)).to_vector<float>() == Floats{6, 7});
  CHECK(kr::text(kr::IntList(kr::index_at(complex, 5))) == "[1, 0]");
  CHECK(error_of([&] { kr::assign_flat_elements(complex, Tensor::of<float>({0})); }) ==
        Contains("do not fit"));
}
