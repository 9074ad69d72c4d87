#include <keyrail/window.hpp>

namespace keyrail {

int64_t detail::along_axis(std::string_view name, IntList list, size_t axis, size_t rank,
                           int64_t least) {
  if (list.size() != 1 && list.size() != rank) {
    fail(ErrorKind::value, name, " must be one number, or one for each of the ", rank,
         " spatial dimensions, got ", list);
  }
  const int64_t value = list[list.size() == 1 ? 0 : axis];
  if (value < least || value > INT32_MAX) {
    fail(ErrorKind::value, name, " must be from ", least, " to ", INT32_MAX, ", got ", list);
  }
  return value;
}

Window::Window(size_t rank, IntList kernel, IntList stride, IntList padding, IntList dilation)
    : rank_(rank) {
  for (size_t axis = 0; axis < rank; ++axis) {
    axes_[axis] = {.kernel = detail::along_axis("the kernel size", kernel, axis, rank, 1),
                   .stride = detail::along_axis("stride", stride, axis, rank, 1),
                   .padding = detail::along_axis("padding", padding, axis, rank, 0),
                   .dilation = detail::along_axis("dilation", dilation, axis, rank, 1)};
  }
}

Window Window::of_convolution(IntList weight_sizes, IntList stride, IntList padding,
                              IntList dilation) {
  if (weight_sizes.size() < 3 || weight_sizes.size() > 2 + max_rank) {
    fail(ErrorKind::value, "weight must have 3 to 5 dimensions, got the sizes ", weight_sizes);
  }
  return {weight_sizes.size() - 2, weight_sizes.subspan(2), stride, padding, dilation};
}

Window Window::of_pooling(IntList kernel, IntList stride, IntList padding, IntList dilation) {
  return {2, kernel, stride.empty() ? kernel : stride, padding, dilation};
}

}  // namespace keyrail
