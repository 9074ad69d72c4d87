#include <keyrail/aten.hpp>
#include <keyrail/plugin.hpp>

namespace kr = keyrail;

static void area_shape(kr::Shapes& out, const kr::Tensor& boxes) {
  if (boxes.dim() != 2 || boxes.size(1) != 4) {
    kr::fail(kr::ErrorKind::value, "expected boxes of [N, 4], got ", boxes);
  }
  out.add({boxes.size(0)}, boxes.dtype());
}

static kr::Tensor area(const kr::Tensor& boxes) {
  return kr::prod(kr::narrow(boxes, 1, 2, 2) - kr::narrow(boxes, 1, 0, 2), 1, false, boxes.dtype());
}

static void area_on_cpu(const kr::Tensor& out, const kr::Tensor& boxes) {
  const int64_t step = boxes.stride(1);
  for (int64_t i = 0; i < boxes.size(0); ++i) {
    const float* box = boxes.data<float>() + i * boxes.stride(0);
    out.data<float>()[i * out.stride(0)] = (box[2 * step] - box[0]) * (box[3 * step] - box[step]);
  }
}

KEYRAIL_PLUGIN(plugin) {
  const char* schema = "boxes::area(Tensor boxes) -> Tensor";
  plugin.add_operator(schema,
                      {.shape_rule = kr::closure(area_shape), .decomposition = kr::closure(area)});
  plugin.kernels("cpu").add(schema, area_on_cpu, {.dtypes = KR_DTYPE_BIT(KR_FLOAT32)});
}
