#include "constructors.hpp"

#include <algorithm>
#include <cctype>

namespace keyrail::tv_tensors {

Types types;

namespace {

struct BoxFormat {
  std::string_view name;
  int64_t coordinates;
};

// Those with more than four coordinates are rotated.
constexpr BoxFormat box_formats[] = {{"XYXY", 4},  {"XYWH", 4},    {"CXCYWH", 4},
                                     {"XYWHR", 5}, {"CXCYWHR", 5}, {"XYXYXYXY", 8}};

const BoxFormat& box_format(std::string_view name) {
  std::vector<std::string> known;
  for (const BoxFormat& format : box_formats) {
    if (std::ranges::equal(format.name, name, {}, {}, [](uint8_t c) { return std::toupper(c); })) {
      return format;
    }
    known.emplace_back(format.name);
  }
  fail(ErrorKind::value, "there is no format \"", printable(name), "\": expected one of ", known);
}

Tensor converted(const Tensor& data, std::optional<DType> dtype, std::optional<Device> device) {
  return as_subclass(data, {}).to(device.value_or(data.device())).to(dtype.value_or(data.dtype()));
}

// With a leading dimension of size 1 if its rank is `rank`.
Tensor batched(const Tensor& x, int64_t rank) {
  static const Operator unsqueeze("aten::unsqueeze");
  return x.dim() == rank ? wrap_like(unsqueeze.call(x, 0), x) : x;
}

void require_rank(const Tensor& data, int64_t least) {
  if (data.dim() < least) {
    fail(ErrorKind::value, "expected ", least, " or more dimensions, got ", data);
  }
}

void check_canvas(const Tensor& x) {
  const kr_value& size = metadata_of(x, "canvas_size");
  if (size.kind != KR_KIND_INT_LIST || size.size != 2 || size.as.ints[0] < 0 ||
      size.as.ints[1] < 0) {
    fail(ErrorKind::value, "canvas_size must be a height and a width, got ", describe(size));
  }
}

Tensor checked_boxes(const Tensor& x) {
  const BoxFormat& format = box_format(metadata_of<std::string_view>(x, "format"));
  if (x.dim() < 1 || x.dim() > 2 || x.size(-1) != format.coordinates) {
    fail(ErrorKind::value, "boxes in the format ", format.name, " have sizes [N, ",
         format.coordinates, "] or [", format.coordinates, "], got ", x);
  }
  if (format.coordinates > 4 && !is_floating(x.dtype())) {
    fail(ErrorKind::value, "boxes in the rotated format ", format.name, " need floats, got ", x);
  }
  const auto clamping = metadata_of<std::optional<std::string_view>>(x, "clamping_mode");
  if (clamping && *clamping != "soft" && *clamping != "hard") {
    fail(ErrorKind::value, "clamping_mode must be soft, hard or None, got \"", printable(*clamping),
         "\"");
  }
  check_canvas(x);
  return batched(wrap_like(x, x, {{"format", format.name}}), 1);
}

Tensor checked_points(const Tensor& x) {
  if (x.dim() == 0 || x.size(-1) != 2) {
    fail(ErrorKind::value, "key points have a last dimension of size 2, got ", x);
  }
  check_canvas(x);
  return batched(x, 1);
}

Tensor image(const Tensor& data, std::optional<DType> dtype, std::optional<Device> device) {
  require_rank(data, 2);
  return batched(as_subclass(converted(data, dtype, device), types.image), 2);
}

Tensor video(const Tensor& data, std::optional<DType> dtype, std::optional<Device> device) {
  require_rank(data, 4);
  return as_subclass(converted(data, dtype, device), types.video);
}

Tensor mask(const Tensor& data, std::optional<DType> dtype, std::optional<Device> device) {
  return as_subclass(converted(data, dtype, device), types.mask);
}

Tensor boxes(const Tensor& data, std::string_view format, IntList canvas, const kr_value& clamping,
             std::optional<DType> dtype, std::optional<Device> device) {
  return checked_boxes(
      as_subclass(converted(data, dtype, device), types.boxes,
                  {{"format", format}, {"canvas_size", canvas}, {"clamping_mode", clamping}}));
}

Tensor points(const Tensor& data, IntList canvas, std::optional<DType> dtype,
              std::optional<Device> device) {
  return checked_points(
      as_subclass(converted(data, dtype, device), types.points, {{"canvas_size", canvas}}));
}

// A list of integers has one form in metadata, however the caller spelled it.
Value normalized(const kr_value& value) {
  if (value.kind != KR_KIND_LIST) {
    return value;
  }
  std::vector<int64_t> integers;
  for (const kr_value& item : unbox<List<kr_value>>(value)) {
    if (item.kind != KR_KIND_INT) {
      return value;
    }
    integers.push_back(item.as.integer);
  }
  return IntList(integers);
}

Tensor wrap(const Tensor& data, const Tensor& like, List<kr_value> keys, List<kr_value> values) {
  if (keys.size() != values.size()) {
    fail(ErrorKind::value, "expected a value for each of ", keys.size(), " keys, got ",
         values.size());
  }
  const TensorType type = TensorType::of(like);
  if (!type.derives_from(types.base)) {
    fail(ErrorKind::type, "\"like\" must be a TVTensor, got a ", type.name());
  }
  Tensor wrapped = wrap_like(data, like);
  for (size_t i = 0; i < keys.size(); ++i) {
    const std::string key(unbox<std::string_view>(keys[i]));
    metadata_of(like, key);
    wrapped = wrap_like(wrapped, wrapped, {{key.c_str(), normalized(values[i])}});
  }
  if (type.derives_from(types.boxes)) {
    return checked_boxes(wrapped);
  }
  return type.derives_from(types.points) ? checked_points(wrapped) : wrapped;
}

}  // namespace

void add_constructors(const Plugin& plugin) {
  const auto add = [&](std::string_view name, std::string_view metadata, auto formula) {
    plugin.add_operator(text("tv_tensors::", name, "(Tensor(a) data, *, ", metadata,
                             "ScalarType? dtype=None, Device? device=None) -> Tensor(a)"),
                        {.decomposition = closure(formula)});
  };
  add("Image", "", image);
  add("Video", "", video);
  add("Mask", "", mask);
  add("BoundingBoxes", "str format, int[2] canvas_size, str? clamping_mode='soft', ", boxes);
  add("KeyPoints", "int[2] canvas_size, ", points);
  plugin.add_operator(
      "tv_tensors::wrap(Tensor(a) data, Tensor like, str[] keys=[], Any[] values=[]) -> Tensor(a)",
      {.decomposition = closure(wrap)});
}

}  // namespace keyrail::tv_tensors
