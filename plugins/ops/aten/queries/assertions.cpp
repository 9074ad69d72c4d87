// The checks that torch.export leaves in a graph.
#include "declarations.hpp"
#include "devices/transfer.hpp"

namespace keyrail::aten {
namespace {

void assert_scalar(Scalar condition, std::string_view message) {
  if (!condition.to<bool>()) {
    fail(ErrorKind::runtime, message.empty() ? "an assertion failed" : printable(message));
  }
}

void assert_tensor(const Tensor& condition, std::string_view message) {
  if (condition.device().has_data()) {
    assert_scalar(condition.item(), message);
  }
}

void assert_nonzero(const Tensor& condition) {
  assert_tensor(condition, "expected a nonzero value, got zero");
}

// A model may run on any device, and a backend may choose its own strides, so neither is compared
// with what the exporter saw.
void assert_metadata(const Tensor& x, std::optional<IntList> sizes,
                     std::optional<IntList> /*strides*/, std::optional<DType> dtype,
                     std::optional<Device> /*device*/, std::optional<int64_t> /*layout*/) {
  if (sizes && *sizes != x.sizes()) {
    fail(ErrorKind::value, "expected a tensor with sizes ", *sizes, ", got ", x);
  }
  if (dtype && *dtype != x.dtype()) {
    fail(ErrorKind::type, "expected a tensor of ", *dtype, ", got ", x);
  }
}

void assert_range(Scalar number, std::optional<int64_t> min, std::optional<int64_t> max) {
  if (min && number.to<int64_t>() < *min) {
    fail(ErrorKind::value, "expected a value of at least ", *min, ", got ", number);
  }
  if (max && number.to<int64_t>() > *max) {
    fail(ErrorKind::value, "expected a value of at most ", *max, ", got ", number);
  }
}

void assert_size_range(Scalar size, std::optional<int64_t> min, std::optional<int64_t> max) {
  assert_range(size, min.value_or(0), max);
}

}  // namespace

void declare_assertions(Declarations& ops) {
  ops.any_device("_assert_scalar(Scalar self, str assert_msg) -> ()", assert_scalar);
  ops.composite("_assert_async(Tensor self) -> ()", assert_nonzero);
  ops.composite("_assert_async.msg(Tensor self, str assert_msg) -> ()", assert_tensor);
  ops.any_device(
      "_assert_tensor_metadata(Tensor a, SymInt[]? size=None, SymInt[]? stride=None, ScalarType? "
      "dtype=None, *, Device? device=None, Layout? layout=None) -> ()",
      assert_metadata);
  ops.any_device("sym_constrain_range(Scalar size, *, int? min=None, int? max=None) -> ()",
                 assert_range);
  ops.any_device("sym_constrain_range_for_size(Scalar size, *, int? min=None, int? max=None) -> ()",
                 assert_size_range);
}

}  // namespace keyrail::aten
