// Checks of tensor arguments. `name` is the argument's in the schema, and None passes every check.
#pragma once

#include <keyrail/tensor.hpp>

#include <string_view>

namespace keyrail::aten {

void require_rank(std::string_view name, const Tensor& tensor, int64_t rank);
void require_rank(std::string_view name, const Tensor& tensor, int64_t least, int64_t most);
void require_sizes(std::string_view name, const Tensor& tensor, IntList sizes);
void require_broadcast_to(std::string_view name, const Tensor& tensor, IntList sizes);
void require_floating(std::string_view name, const Tensor& tensor);
/// `tensor` must have the dtype of `model`, another argument.
void require_same_dtype(std::string_view name, const Tensor& tensor, std::string_view model_name,
                        const Tensor& model);

}  // namespace keyrail::aten
