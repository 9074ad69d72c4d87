// Vision tensors: the operators of the plugin `tv_tensors`. Each result shares the storage of its
// data, unless the options ask for another dtype or device.
#pragma once

#include <keyrail/subclass.hpp>

namespace keyrail::tv_tensors {

struct Options {
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
};

inline Tensor image(const Tensor& data, const Options& options = {}) {
  static const Operator op("tv_tensors::Image");
  return op.call(data, options.dtype, options.device);
}

inline Tensor video(const Tensor& data, const Options& options = {}) {
  static const Operator op("tv_tensors::Video");
  return op.call(data, options.dtype, options.device);
}

inline Tensor mask(const Tensor& data, const Options& options = {}) {
  static const Operator op("tv_tensors::Mask");
  return op.call(data, options.dtype, options.device);
}

/// `canvas_size` is a height and a width.
inline Tensor bounding_boxes(const Tensor& data, std::string_view format, IntList canvas_size,
                             std::optional<std::string_view> clamping_mode = "soft",
                             const Options& options = {}) {
  static const Operator op("tv_tensors::BoundingBoxes");
  return op.call(data, format, canvas_size, clamping_mode, options.dtype, options.device);
}

inline Tensor key_points(const Tensor& data, IntList canvas_size, const Options& options = {}) {
  static const Operator op("tv_tensors::KeyPoints");
  return op.call(data, canvas_size, options.dtype, options.device);
}

/// `data` with the exact type and the metadata of `like`, of which `changes` replace some.
inline Tensor wrap(const Tensor& data, const Tensor& like, List<Field> changes = {}) {
  static const Operator op("tv_tensors::wrap");
  std::vector<kr_value> keys;
  std::vector<kr_value> values;
  for (const Field& field : changes) {
    keys.push_back(box(field.name));
    values.push_back(field.value);
  }
  return op.call(data, like, List<kr_value>(keys), List<kr_value>(values));
}

/// "TVTensor" makes every operator on this thread wrap its results, and "Tensor" only those that
/// copy. Gives the setting before.
inline std::string set_return_type(std::string_view return_type) {
  static const Operator op("tv_tensors::set_return_type");
  return std::string(op.call<Value>(return_type).as<std::string_view>());
}

/// The same for a scope.
class ReturnType {
 public:
  explicit ReturnType(std::string_view return_type) : outer_(set_return_type(return_type)) {}
  ReturnType(const ReturnType&) = delete;
  ReturnType& operator=(const ReturnType&) = delete;
  /// A destructor cannot throw, so a mode that refuses the call causes a warning.
  ~ReturnType() {
    warn_on_failure([&] { set_return_type(outer_); });
  }

 private:
  std::string outer_;
};

}  // namespace keyrail::tv_tensors
