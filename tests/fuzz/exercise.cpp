#include "exercise.hpp"

#include "inputs.hpp"

#include <algorithm>
#include <cstring>

namespace keyrail::fuzz {
namespace {

constexpr int max_steps = 400;
constexpr size_t max_methods = 4;
constexpr int64_t max_input_elements = 4096;

int steps_left = 0;

void touch_all(const kr_value& value) {
  if (value.kind == KR_KIND_TENSOR) {
    touch(unbox<Tensor>(value));
  }
  describe(value);
}

// Of a kind that nearly every operator takes: small, positive and not all alike.
Tensor made_up_tensor(Dims sizes, DType dtype) {
  std::ranges::replace(sizes, KR_DYNAMIC_SIZE, 4);
  if (product(sizes) > max_input_elements) {
    fail(ErrorKind::memory, "the input is too large to make up");
  }
  std::vector<float> elements(product(sizes));
  for (size_t i = 0; i < elements.size(); ++i) {
    elements[i] = static_cast<float>(i % 3) * 0.75F;
  }
  return Tensor::of<float>(elements, sizes).to(dtype);
}

Value list_of(const std::vector<Value>& items) {
  return List<kr_value>(std::span(reinterpret_cast<const kr_value*>(items.data()), items.size()));
}

// `type` starts with an annotation, such as "List[int]".
Value made_up_value(std::string_view type) {
  const std::string_view name = type.substr(0, type.find_first_of("[],"));
  const std::string_view inner = type.substr(std::min(name.size() + 1, type.size()));
  if (name == "Optional" || name == "Union") {
    return made_up_value(inner);
  }
  if (name == "List" && !inner.starts_with("List[List")) {
    return list_of({made_up_value(inner), made_up_value(inner)});
  }
  if (name == "Dict") {
    return list_of(
        {list_of({made_up_value(inner), made_up_value(inner.substr(inner.find(' ') + 1))})});
  }
  if (name == "Tensor") {
    return made_up_tensor({2, 2}, DType::float32);
  }
  if (name == "str") {
    return "two words";
  }
  return name == "float" ? Value(0.5) : name == "bool" ? Value(true) : Value(3);
}

std::vector<Value> made_up_inputs(const Method& method, std::span<const Tensor> tensors) {
  std::vector<Value> inputs;
  for (const kr_slot* slot : method.inputs()) {
    if ((slot->flags & (KR_SLOT_FIXED | KR_SLOT_HAS_DEFAULT)) != 0) {
      inputs.emplace_back(slot->fixed_value);
    } else if (slot->kind == KR_KIND_TENSOR && (slot->flags & KR_SLOT_ANY_TENSOR) == 0) {
      inputs.emplace_back(made_up_tensor(IntList(std::span(slot->sizes, slot->ndim)),
                                         static_cast<DType>(slot->dtype)));
    } else if (slot->kind == KR_KIND_TENSOR && !tensors.empty()) {
      inputs.emplace_back(tensors.front());
      tensors = tensors.subspan(1);
    } else {
      inputs.push_back(made_up_value(slot->type));
    }
  }
  return inputs;
}

class Exercise {
 public:
  void use(const Model& model, std::span<const Tensor> tensors) {
    Strings names = model.methods();
    names.resize(std::min(names.size(), max_methods));
    for (const std::string& name : names) {
      attempt([&] { use(model.method(name), tensors); });
    }
    attempt([&] { model.clone(); });
    if (first_error_) {
      throw Error(*first_error_);
    }
  }

 private:
  void use(const Method& method, std::span<const Tensor> tensors) {
    attempt([&] { method.graph(GraphFormat::text); });
    attempt([&] { method.graph(GraphFormat::json); });
    is_model_running = true;
    const std::vector<Value> inputs = inputs_for(method, tensors);
    // The first run is recorded, and the second follows the optimised plan.
    for (int run = 0; run < 2; ++run) {
      steps_left = max_steps;
      for (const Value& result : method.run(inputs).values()) {
        touch_all(result.raw());
      }
    }
    try {
      const std::span boxed(reinterpret_cast<const kr_value*>(inputs.data()), inputs.size());
      steps_left = max_steps;
      PreparedMethod prepared = method.prepare_boxed(boxed);
      prepared.run_boxed_into(prepared.make_outputs(), boxed);
    } catch (const Error& error) {
      // Many a sound model cannot be prepared.
      require_clear(error.message());
    }
  }

  static std::vector<Value> inputs_for(const Method& method, std::span<const Tensor> tensors) {
    try {
      return method.sample_inputs();
    } catch (const Error& error) {
      require_clear(error.message());
      return made_up_inputs(method, tensors);
    }
  }

  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      require_clear(error.message());
      first_error_ = first_error_.value_or(error);
    }
  }

  std::optional<Error> first_error_;
};

}  // namespace

ModelOptions bounded_options() {
  steps_left = max_steps;
  const auto count_step = [](ModelStage stage, uint64_t /*done*/, uint64_t /*total*/) {
    // A `__setstate__` runs during the load.
    is_model_running = is_model_running || stage == ModelStage::run;
    if (stage == ModelStage::run && --steps_left < 0) {
      fail(ErrorKind::runtime, "the run took too many steps");
    }
  };
  return {.threads = 1, .progress = count_step};
}

void touch(const Tensor& tensor) {
  if (tensor.numel() == 0 || !tensor.storage() || tensor.storage().handle() == nullptr) {
    return;
  }
  __extension__ using Wide = __int128;
  const Wide element_size = tensor.element_size();
  Wide span = element_size;
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    span += (tensor.size(d) - 1) * element_size * tensor.stride(d);
  }
  if (span <= 0 || tensor.raw()->byte_offset + span > tensor.storage().nbytes()) {
    report_finding(text(tensor, " with the strides ", tensor.strides(), " leaves its storage"));
  }
  if (reinterpret_cast<uintptr_t>(tensor.bytes()) % size_of(real_dtype(tensor.dtype())) != 0) {
    report_finding(text(tensor, " is not aligned"));
  }
  const volatile std::byte* bytes = tensor.bytes();
  [[maybe_unused]] const std::byte ends[] = {bytes[0], bytes[span - 1]};
}

void exercise(const Model& model, std::span<const Tensor> tensors) {
  Exercise().use(model, tensors);
}

}  // namespace keyrail::fuzz
