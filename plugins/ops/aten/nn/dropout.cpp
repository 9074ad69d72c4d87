// Dropout as it is in inference, where it drops nothing.
#include "declarations.hpp"

namespace keyrail::aten {
namespace {

Tensor keep_all(const Tensor& input, double p, bool train) {
  if (!(p >= 0 && p <= 1)) {
    fail(ErrorKind::value, "p must be from 0 to 1, got ", p);
  }
  if (train && p > 0) {
    fail(ErrorKind::unsupported, "dropout with p=", p,
         " in training is not supported. Call eval() on the model before exporting it");
  }
  return input;
}

std::tuple<Tensor, Tensor> keep_all_with_mask(const Tensor& input, double p,
                                              std::optional<bool> train) {
  return {clone(keep_all(input, p, train.value_or(true))), ones_like(input, DType::boolean)};
}

}  // namespace

void declare_dropout(Declarations& ops) {
  ops.composite("dropout(Tensor input, float p, bool train) -> Tensor", keep_all);
  ops.composite("dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)", keep_all);
  ops.composite("feature_dropout(Tensor input, float p, bool train) -> Tensor", keep_all);
  ops.composite("feature_dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)", keep_all);
  ops.composite("alpha_dropout(Tensor input, float p, bool train) -> Tensor", keep_all);
  ops.composite("native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)",
                keep_all_with_mask);
}

}  // namespace keyrail::aten
