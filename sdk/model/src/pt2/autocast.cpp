#include "autocast.hpp"

#include <algorithm>

namespace keyrail::model {
namespace {

// Others with a 16-bit result, such as the norms, keep their float32 parameters.
constexpr std::string_view low_precision_operators[] = {"aten::_addmm_activation",
                                                        "aten::_convolution",
                                                        "aten::_native_multi_head_attention",
                                                        "aten::addbmm",
                                                        "aten::addmm",
                                                        "aten::addmv",
                                                        "aten::addr",
                                                        "aten::baddbmm",
                                                        "aten::bmm",
                                                        "aten::chain_matmul",
                                                        "aten::conv1d",
                                                        "aten::conv2d",
                                                        "aten::conv3d",
                                                        "aten::conv_tbc",
                                                        "aten::conv_transpose1d",
                                                        "aten::conv_transpose2d",
                                                        "aten::conv_transpose3d",
                                                        "aten::convolution",
                                                        "aten::einsum",
                                                        "aten::gru",
                                                        "aten::gru_cell",
                                                        "aten::linalg_multi_dot",
                                                        "aten::linalg_vecdot",
                                                        "aten::linear",
                                                        "aten::lstm",
                                                        "aten::lstm_cell",
                                                        "aten::matmul",
                                                        "aten::mm",
                                                        "aten::mv",
                                                        "aten::prelu",
                                                        "aten::rnn_relu",
                                                        "aten::rnn_relu_cell",
                                                        "aten::rnn_tanh",
                                                        "aten::rnn_tanh_cell",
                                                        "aten::scaled_dot_product_attention",
                                                        "aten::tensordot"};

}  // namespace

std::optional<DType> autocast_dtype(std::string_view op, DType low, DType result) {
  if (!op.starts_with("aten::")) {
    return std::nullopt;
  }
  const std::string_view base = op.substr(0, op.find('.'));
  const bool lowers =
      std::count(std::begin(low_precision_operators), std::end(low_precision_operators), base) > 0;
  // Widening loses nothing, so it is right whether autocast or type promotion chose float32.
  if (result == DType::float32 || (lowers && result == low)) {
    return result;
  }
  return std::nullopt;
}

}  // namespace keyrail::model
