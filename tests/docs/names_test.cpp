// The examples of docs/named-dimensions.md.
#include "support/checks.hpp"

#include <keyrail/keyrail.hpp>
#include <keyrail/names.hpp>

using Names = std::vector<std::string>;

TEST_CASE("names are checked and carried") {
  const kr::Tensor images = kr::rename_(kr::zeros({8, 3, 32, 32}), {"N", "C", "H", "W"});
  const kr::Tensor gain = kr::rename_(kr::ones({3}), {"C"});

  CHECK(error_of([&] { images + gain; }) == Contains("\"W\" and \"C\" do not match"));
  const kr::Tensor scaled = images * kr::align_as(gain, images);
  CHECK(kr::flatten(scaled, {"H", "W"}, "P").names() == Names{"N", "C", "P"});
  CHECK(kr::unsqueeze(scaled, 1).names() == Names{"N", "", "C", "H", "W"});

  const kr::Tensor grey = kr::Operator("aten::mean.dim").call(images, "C");
  const kr::Tensor same = kr::mean(images, {kr::dim_of(images, "C")});
  CHECK(grey.names() == Names{"N", "H", "W"});
  CHECK(same.names() == grey.names());

  const kr::ModeGuard off{"no_names"};
  CHECK(grey.names() == Names{"", "", ""});
}
