#include "rules/requirements.hpp"

#include "rules/geometry.hpp"

namespace keyrail::aten {

void require_rank(std::string_view name, const Tensor& tensor, int64_t rank) {
  if (tensor && tensor.dim() != rank) {
    fail(ErrorKind::value, name, " must be ", rank, "-d, got ", tensor);
  }
}

void require_rank(std::string_view name, const Tensor& tensor, int64_t least, int64_t most) {
  if (tensor && tensor.dim() < least) {
    fail(ErrorKind::value, name, " must be at least ", least, "-d, got ", tensor);
  }
  if (tensor && tensor.dim() > most) {
    fail(ErrorKind::value, name, " must be at most ", most, "-d, got ", tensor);
  }
}

void require_sizes(std::string_view name, const Tensor& tensor, IntList sizes) {
  if (tensor && tensor.sizes() != sizes) {
    fail(ErrorKind::value, name, " must have the sizes ", sizes, ", got ", tensor);
  }
}

void require_broadcast_to(std::string_view name, const Tensor& tensor, IntList sizes) {
  if (tensor && !broadcasts_to(tensor.sizes(), sizes)) {
    fail(ErrorKind::value, name, " must broadcast to the sizes ", sizes, ", got ", tensor);
  }
}

void require_floating(std::string_view name, const Tensor& tensor) {
  if (tensor && !is_floating(tensor.dtype())) {
    fail(ErrorKind::type, name, " must have a floating dtype, got ", tensor);
  }
}

void require_same_dtype(std::string_view name, const Tensor& tensor, std::string_view model_name,
                        const Tensor& model) {
  if (tensor && tensor.dtype() != model.dtype()) {
    fail(ErrorKind::type, model_name, " and ", name, " must have one dtype, got ", model, " and ",
         tensor);
  }
}

}  // namespace keyrail::aten
