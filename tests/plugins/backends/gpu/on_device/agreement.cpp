#include "agreement.hpp"

#include <keyrail/operator.hpp>

#include <cmath>

namespace {

// The limit as a share of a magnitude. Those of the 16-bit floats are one unit in the last place.
double tolerance(kr::DType dtype, Within limit) {
  switch (dtype) {
    case kr::DType::float16:
      return 0x1p-10;
    case kr::DType::bfloat16:
      return 0x1p-7;
    case kr::DType::float32:
      return limit == Within::summation ? 1e-5 : 1e-6;
    default:
      return limit == Within::summation ? 1e-12 : 1e-14;
  }
}

template <class T, class Agrees>
std::string first_difference(const std::vector<T>& actual, const std::vector<T>& expected,
                             const Agrees& agrees) {
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!agrees(actual[i], expected[i])) {
      return kr::text("element ", i, " is ", actual[i], ", not ", expected[i]);
    }
  }
  return "";
}

kr::Tensor whole_storage(const kr::Tensor& tensor) {
  const auto count = static_cast<int64_t>(tensor.storage().nbytes() / tensor.element_size());
  return tensor.restrided({count}, {1}, 0);
}

kr::Tensor copied(const kr::Tensor& tensor, kr::Device target) {
  if (!tensor) {
    return {};
  }
  const kr::Storage storage = kr::Storage::allocate(target, tensor.storage().nbytes());
  storage.copy_from(tensor.storage(), storage.nbytes());
  return kr::Tensor::over(storage, tensor.dtype(), tensor.sizes(), tensor.strides(),
                          tensor.storage_offset());
}

kr::Value copied(const kr::Value& value, kr::Device target) {
  if (value.kind() == KR_KIND_TENSOR_LIST) {
    auto tensors = value.as<std::vector<kr::Tensor>>();
    for (kr::Tensor& tensor : tensors) {
      tensor = copied(tensor, target);
    }
    return kr::TensorList(tensors);
  }
  if (value.kind() == KR_KIND_DEVICE) {
    return target;
  }
  return value.is_tensor() ? kr::Value(copied(value.tensor(), target)) : value;
}

// The results, and then the storage of each written argument.
std::vector<kr::Tensor> outcome(kr::Operator op, const std::vector<kr::Value>& args,
                                kr::Device target) {
  std::vector<kr::Value> copies;
  std::vector<kr_value> raws;
  copies.reserve(args.size());
  raws.reserve(args.size());
  for (const kr::Value& arg : args) {
    raws.push_back(copies.emplace_back(copied(arg, target)).raw());
  }
  const kr::Scope scope({.fallback = kr::Fallback::error});
  std::vector<kr::Tensor> tensors;
  for (const kr_value& result : op.call_boxed(raws)) {
    tensors.push_back(kr::unbox<kr::Tensor>(result));
  }
  for (size_t i = 0; i < args.size(); ++i) {
    if ((op.arguments()[i]->flags & KR_ARGUMENT_WRITTEN) != 0) {
      tensors.push_back(whole_storage(copies[i].tensor()));
    }
  }
  target.synchronize();
  return tensors;
}

std::string problem_with(kr::Operator op, const std::vector<kr::Value>& args, Within limit) {
  const std::vector<kr::Tensor> expected = outcome(op, args, kr::Device());
  const std::vector<kr::Tensor> actual = outcome(op, args, device());
  for (size_t i = 0; i < actual.size(); ++i) {
    const std::string problem = actual[i].device() == device()
                                    ? difference(actual[i], expected[i], limit)
                                    : "it is on the wrong device";
    if (!problem.empty()) {
      return kr::text("in result ", i, ", ", problem);
    }
  }
  return "";
}

std::string described(const std::vector<kr::Value>& args) {
  std::vector<std::string> parts;
  for (const kr::Value& arg : args) {
    parts.push_back(kr::describe(arg.raw()));
    if (arg.is_tensor()) {
      parts.back() +=
          kr::text(" by ", arg.tensor().strides(), " + ", arg.tensor().storage_offset());
    }
  }
  return kr::text(parts);
}

bool is_too_slow_to_emulate(const std::vector<kr::Value>& args) {
  bool is_large = false;
  bool has_float32 = false;
  for (const kr::Value& arg : args) {
    is_large = is_large || (arg.is_tensor() && arg.tensor().numel() > 8000);
    has_float32 = has_float32 || (arg.is_tensor() && arg.tensor().dtype() == kr::DType::float32);
  }
  return is_large && !has_float32;
}

}  // namespace

std::string difference(const kr::Tensor& actual, const kr::Tensor& expected, Within limit) {
  if (actual.dtype() != expected.dtype() || actual.sizes() != expected.sizes()) {
    return kr::text("it is ", actual, ", not ", expected);
  }
  if (!kr::is_floating(actual.dtype())) {
    return first_difference(actual.to_vector<int64_t>(), expected.to_vector<int64_t>(),
                            std::equal_to());
  }

  const std::vector<double> values = expected.to_vector<double>();
  // Formulas such as gelu's cancel near 0, where an error is relative to their terms.
  double scale = 1;
  for (const double value : values) {
    if (limit == Within::summation && std::isfinite(value)) {
      scale = std::max(scale, std::abs(value));
    }
  }
  const double share = tolerance(actual.dtype(), limit);
  return first_difference(actual.to_vector<double>(), values, [&](double got, double wanted) {
    if (std::isnan(wanted)) {
      return std::isnan(got);
    }
    if (limit == Within::nothing || std::isinf(wanted)) {
      return got == wanted && std::signbit(got) == std::signbit(wanted);
    }
    return std::abs(got - wanted) <= share * std::max(scale, std::abs(wanted));
  });
}

void agree(Within limit, const std::string& op, const std::vector<kr::Value>& args) {
  if (is_emulated() && is_too_slow_to_emulate(args)) {
    return;
  }
  std::string problem;
  try {
    problem = problem_with(kr::Operator("aten::" + op), args, limit);
  } catch (const kr::Error& error) {
    problem = error.what();
  }
  CHECK_MESSAGE(problem.empty(), kr::text(op, '(', described(args), "): ", problem));
}
