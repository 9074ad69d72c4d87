#include "operators/queue.hpp"

namespace keyrail::opencl {

Argument::Argument(Scalar number, DType dtype) {
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::integral<T>) {
      hold<int64_t>(number.to<T>());
    } else {
      hold(number.to<std::conditional_t<std::same_as<T, double>, double, float>>());
    }
  });
}

void Queue::launch(std::string_view kernel, DType dtype, int64_t count,
                   List<Argument> arguments) const {
  if (count == 0) {
    return;
  }
  std::vector<Programs::Bytes> bytes;
  bytes.reserve(1 + arguments.size());
  bytes.push_back(std::as_bytes(std::span(&count, 1)));
  for (const Argument& argument : arguments) {
    bytes.push_back(argument.bytes());
  }
  context_.programs().launch(stream_.queue(), {kernel, number_dtype(dtype)}, count, bytes);
}

}  // namespace keyrail::opencl
