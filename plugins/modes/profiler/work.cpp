#include "work.hpp"

#include <keyrail/each_tensor.hpp>

#include <algorithm>

namespace keyrail::profiler {
namespace {

using Formula = int64_t (*)(const Call& call, const Tensor& result);

// Each element of the result sums over the last dimension of one argument.
template <size_t left>
int64_t product(const Call& call, const Tensor& result) {
  return 2 * result.numel() * call.arg<Tensor>(left).size(-1);
}

// The products of a batch, which are summed.
int64_t summed_products(const Call& call, const Tensor& result) {
  return product<1>(call, result) * call.arg<Tensor>(1).size(0);
}

// Each element of the result meets one filter. Transposed, each element of the input does.
int64_t filtering(const Tensor& elements, const Tensor& weight) {
  return 2 * elements.numel() * (weight.numel() / std::max<int64_t>(weight.size(0), 1));
}

int64_t convolution(const Call& call, const Tensor& result) {
  return filtering(result, call.arg<Tensor>(1));
}

int64_t transposed_convolution(const Call& call, const Tensor& /*result*/) {
  return filtering(call.arg<Tensor>(0), call.arg<Tensor>(1));
}

int64_t either_convolution(const Call& call, const Tensor& result) {
  const kr_value& transposed = call.args()[6];
  return (transposed.as.integer != 0 ? transposed_convolution : convolution)(call, result);
}

// The two products, with no regard to a mask.
int64_t attention(const Call& call, const Tensor& result) {
  const Tensor& key = call.arg<Tensor>(1);
  const int64_t queries = result.numel() / std::max<int64_t>(result.size(-1), 1);
  return 2 * queries * key.size(-2) * (key.size(-1) + result.size(-1));
}

int64_t reduction(const Call& call, const Tensor& /*result*/) {
  return call.arg<Tensor>(0).numel();
}

constexpr std::pair<std::string_view, Formula> formulas[] = {
    {"aten::mm", product<0>},
    {"aten::bmm", product<0>},
    {"aten::mv", product<0>},
    {"aten::dot", product<0>},
    {"aten::vdot", product<0>},
    {"aten::matmul", product<0>},
    {"aten::linalg_matmul", product<0>},
    {"aten::linear", product<0>},
    {"aten::addmm", product<1>},
    {"aten::addmv", product<1>},
    {"aten::baddbmm", product<1>},
    {"aten::addbmm", summed_products},
    {"aten::convolution", either_convolution},
    {"aten::_convolution", either_convolution},
    {"aten::conv1d", convolution},
    {"aten::conv2d", convolution},
    {"aten::conv3d", convolution},
    {"aten::conv_transpose1d", transposed_convolution},
    {"aten::conv_transpose2d", transposed_convolution},
    {"aten::conv_transpose3d", transposed_convolution},
    {"aten::scaled_dot_product_attention", attention},
    {"aten::sum", reduction},
    {"aten::mean", reduction},
    {"aten::prod", reduction},
    {"aten::cumsum", reduction},
    {"fused::linear", product<0>},
    {"fused::convolution", convolution},
};

// Without the overload, or the underscore of an in-place form.
std::string_view family_of(Operator op) {
  const std::string_view name = op.name().substr(0, op.name().find('.'));
  return name.ends_with('_') ? name.substr(0, name.size() - 1) : name;
}

// A function mode sees a number where the caller wrote one for a tensor.
bool has_tensors_in_place(const Call& call) {
  for (size_t i = 0; i < call.args().size(); ++i) {
    if (std::string_view(call.op().arguments()[i]->type) == "Tensor" &&
        call.args()[i].kind != KR_KIND_TENSOR) {
      return false;
    }
  }
  return true;
}

int64_t flops_of(const Call& call, const Results& results) {
  if (results.size() == 0 || results[0].kind != KR_KIND_TENSOR ||
      !is_floating(results.tensor().dtype())) {
    return 0;
  }
  for (const auto& [family, formula] : formulas) {
    if (family == family_of(call.op()) && has_tensors_in_place(call)) {
      return formula(call, results.tensor());
    }
  }
  return call.op().is(KR_OP_POINTWISE) ? results.tensor().numel() : 0;
}

// An expanded dimension repeats the same memory.
int64_t bytes_in(const Tensor& tensor) {
  auto bytes = static_cast<int64_t>(tensor.nbytes());
  for (int64_t d = 0; bytes > 0 && d < tensor.dim(); ++d) {
    bytes /= tensor.stride(d) == 0 ? tensor.size(d) : 1;
  }
  return bytes;
}

int64_t bytes_in(std::span<const kr_value> values) {
  int64_t bytes = 0;
  for_each_tensor(values, [&](const Tensor& tensor) { bytes += bytes_in(tensor); });
  return bytes;
}

// False for a view, and for a query that gives no tensor.
bool writes_elements(const Call& call, const Results& results) {
  bool writes = false;
  for (size_t i = 0; i < results.size(); ++i) {
    const uint32_t flags = call.op().results()[i]->flags;
    const bool may_be_view =
        (flags & KR_ARGUMENT_ALIASED) != 0 && (flags & KR_ARGUMENT_WRITTEN) == 0;
    for_each_tensor(results[i], [&](const Tensor& result) {
      writes |= !may_be_view || !shares_storage(result, call.args());
    });
  }
  return writes;
}

int64_t bytes_of(const Call& call, const Results& results) {
  const std::string_view family = family_of(call.op());
  if (!writes_elements(call, results) || family.find("empty") != std::string_view::npos) {
    return 0;
  }
  const int64_t written = bytes_in(results);
  // These read no more of their first argument than they write, or none of it.
  if (family == "aten::embedding" || family == "aten::index_select" || family == "aten::gather" ||
      family == "aten::index") {
    return bytes_in(call.args().subspan(1)) + 2 * written;
  }
  const bool overwrites = family == "aten::copy" || family == "aten::fill";
  return bytes_in(call.args().subspan(overwrites ? 1 : 0)) + written;
}

}  // namespace

Work work_of(const Call& call, const Results& results) {
  return {flops_of(call, results), bytes_of(call, results)};
}

}  // namespace keyrail::profiler
