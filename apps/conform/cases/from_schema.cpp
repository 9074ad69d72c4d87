#include "cases/from_schema.hpp"

#include <keyrail/each_tensor.hpp>

#include <cmath>

namespace keyrail::conform {
namespace {

class Completion {
 public:
  explicit Completion(Draft& draft) : draft_(draft), random_(draft.random) {
    bool has_sizes = false;
    for (const std::optional<Value>& arg : draft.args) {
      for_each_tensor(arg.value_or(Value()).raw(), [&](const Tensor& tensor) {
        sizes_ = std::exchange(has_sizes, true) ? sizes_ : Dims(tensor.sizes());
        ++tensors_;
      });
    }
    sizes_ = has_sizes ? sizes_ : draft.any_sizes();
  }

  Value draw(const kr_argument& argument) {
    name_ = argument.name;
    const auto takes = [&](kr_kind kind) { return ((argument.kinds >> kind) & 1U) != 0; };
    const std::string_view type = argument.type;
    if (type.starts_with("Device")) {
      return Device();
    }
    if (type.starts_with("ScalarType")) {
      const bool is_implied = tensors_ > 0 && takes(KR_KIND_NONE) && is_floating(draft_.dtype);
      return is_implied && random_.flip() ? Value() : Value(draft_.dtype);
    }
    if (keeps_default(argument)) {
      return argument.default_value;
    }
    if (takes(KR_KIND_TENSOR)) {
      return is_out(argument) ? out_tensor() : operand(argument);
    }
    if (takes(KR_KIND_TENSOR_LIST)) {
      return tensor_list(is_out(argument));
    }
    if (type.starts_with("Scalar") && !takes(KR_KIND_LIST)) {
      return scalar();
    }
    if (takes(KR_KIND_INT_LIST)) {
      return int_list(type);
    }
    if (takes(KR_KIND_FLOAT)) {
      return real();
    }
    if (takes(KR_KIND_INT)) {
      return integer();
    }
    if (takes(KR_KIND_BOOL)) {
      return random_.flip();
    }
    if (takes(KR_KIND_STRING)) {
      return string(argument);
    }
    return argument.default_value;
  }

 private:
  bool is(std::string_view names) const { return is_among(name_, names); }
  int64_t rank() const { return sizes_.length(); }
  // The first attempts assume the usual, and later ones try anything.
  bool guesses() const { return draft_.attempt >= 4; }

  bool keeps_default(const kr_argument& argument) {
    if ((argument.flags & (KR_ARGUMENT_HAS_DEFAULT | KR_ARGUMENT_OPTIONAL)) == 0) {
      return false;
    }
    if (is("layout pin_memory generator memory_format non_blocking sparse sparse_grad")) {
      return true;
    }
    return draft_.is_timed() ? !guesses() && !is("dim min") : random_.one_in(guesses() ? 2 : 3);
  }

  Value out_tensor() {
    const DType dtype = draft_.dtype;
    const DType complex = dtype == DType::float64 ? DType::complex128 : DType::complex64;
    if (is("indices max_values min_indices")) {
      return Tensor::empty({0}, DType::int64);
    }
    return Tensor::empty({0},
                         guesses() ? random_.pick({dtype, dtype, DType::int64, complex}) : dtype);
  }

  Dims guessed_sizes() {
    const int64_t last = rank() > 0 ? sizes_.back() : 1;
    switch (guesses() ? random_.below(6) : 0) {
      case 1:
        return {last};
      case 2:
        return {last, last};
      case 3:
        return {rank() > 1 ? sizes_[1] : 1};
      case 4:
        return {};
      default:
        return draft_.narrowed(sizes_);
    }
  }

  Value operand(const kr_argument& argument) {
    if (is("condition mask")) {
      return draft_.mask(draft_.narrowed(sizes_));
    }
    if (is("start end") && !draft_.op.is(KR_OP_POINTWISE)) {
      return draft_.weights({});
    }
    const bool is_first = tensors_++ == 0;
    const Twist twist = draft_.variation.twist;
    if (!is_first && twist == Twist::number && draft_.op.is(KR_OP_TAKES_NUMBERS)) {
      return draft_.number();
    }
    if (is_first) {
      const bool may_shrink = draft_.op.is(KR_OP_POINTWISE) && !is_written(draft_.op, argument);
      first_ = draft_.data(may_shrink && random_.flip() ? draft_.narrowed(sizes_) : sizes_);
      return first_;
    }
    if (twist == Twist::same_tensor && first_ && !guesses()) {
      return first_;
    }
    const Dims sizes = guessed_sizes();
    if (is("index indices")) {
      return draft_.indices(sizes, rank() > 0 ? sizes_[random_.below(rank())] : 1);
    }
    // The degree of a polynomial, which costs as many steps.
    if (is("n")) {
      return draft_.whole(sizes, 0, 6, draft_.dtype);
    }
    return is_elementwise() ? draft_.data(sizes) : draft_.weights(sizes);
  }

  bool is_elementwise() const {
    return draft_.op.is(KR_OP_POINTWISE) || accuracy_of(draft_.op, {}) <= Accuracy::selection;
  }

  Value tensor_list(bool is_output) {
    std::vector<Tensor> tensors(random_.between(1, 3));
    for (Tensor& tensor : tensors) {
      tensor = draft_.data(is_output ? Dims{0} : sizes_);
      ++tensors_;
    }
    return TensorList(tensors);
  }

  Value scalar() {
    // Whether a huge product overflows depends on whether it is fused with the sum.
    if (is("alpha") && draft_.variation.values == Values::special &&
        accuracy_of(draft_.op, {}) == Accuracy::exact) {
      return 1;
    }
    if (is("p ord")) {
      return random_.pick<Scalar>({2, 2, 1, 3, 0, 1.5, -1, INFINITY, -INFINITY});
    }
    return is("n correction") ? Scalar(random_.below(3)) : draft_.number();
  }

  Value real() {
    if (is("eps")) {
      return random_.pick({1e-5, 1e-3});
    }
    if (is("dropout dropout_p")) {
      return 0.0;
    }
    return random_.pick({0.25, 0.5, 0.5, 1.0, 2.0});
  }

  int64_t integer() {
    if (is("dim dim0 dim1 dim2 axis0 axis1 dimension start_dim end_dim source destination")) {
      return draft_.any_dim(rank());
    }
    if (is("seed")) {
      return static_cast<int64_t>(random_.next());
    }
    if (is("offset diagonal decimals")) {
      return random_.between(-2, 2);
    }
    return guesses() ? random_.below(5) : random_.between(1, 3);
  }

  Value int_list(std::string_view type) {
    if (is("dim dims source destination physical_layout")) {
      Dims dims;
      const bool takes_all = is("physical_layout") || (guesses() && random_.flip());
      const int64_t count = takes_all ? rank() : random_.between(1, rank());
      for (const int64_t d : random_.permutation(rank())) {
        if (dims.length() < count) {
          dims.push_back(random_.one_in(3) ? d - rank() : d);
        }
      }
      return IntList(draft_.is_timed() && !guesses() ? Dims{-1} : dims);
    }
    if (is("size shape") && (!guesses() || random_.flip())) {
      return IntList(sizes_);
    }
    // "int[2]" states a length.
    const char digit = type[type.find('[') + 1];
    const int64_t length = digit == ']' ? random_.pick<int64_t>({rank(), 1, 2}) : digit - '0';
    return IntList(random_.several(length, guesses() ? 0 : 1, 3));
  }

  Value string(const kr_argument& argument) {
    if (is("rounding_mode")) {
      return random_.pick({"floor", "trunc"});
    }
    if (is("approximate")) {
      return "tanh";
    }
    if (is("norm")) {
      return random_.pick({"forward", "backward", "ortho"});
    }
    if (is("interpolation")) {
      return random_.pick({"linear", "lower", "higher", "midpoint"});
    }
    if (is("indexing")) {
      return random_.pick({"ij", "xy"});
    }
    if (argument.default_value.kind == KR_KIND_STRING) {
      return argument.default_value;
    }
    return is("ord") ? "fro" : "";
  }

  Draft& draft_;
  Random& random_;
  /// Those of the first tensor.
  Dims sizes_;
  Tensor first_;
  int tensors_ = 0;
  std::string_view name_;
};

}  // namespace

void complete_from_schema(Draft& draft) {
  Completion completion(draft);
  for (size_t i = 0; i < draft.args.size(); ++i) {
    if (!draft.args[i]) {
      draft.args[i] = completion.draw(*draft.op.arguments()[i]);
    }
  }
}

}  // namespace keyrail::conform
