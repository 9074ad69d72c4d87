// ONNX Runtime's host in the model suite: all optimisations, with inputs and outputs bound once.
#include <onnxruntime_cxx_api.h>

#include <cstring>

#include "../suite/host.hpp"

namespace {

Ort::SessionOptions session_options(int threads) {
  Ort::SessionOptions options;
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  options.SetIntraOpNumThreads(threads);
  return options;
}

std::span<const float> floats_of(const Ort::Value& tensor) {
  return {tensor.GetTensorData<float>(), tensor.GetTensorTypeAndShapeInfo().GetElementCount()};
}

class OnnxRuntime {
 public:
  explicit OnnxRuntime(const HostOptions& options)
      : session_(environment_, options.model.c_str(), session_options(options.threads)),
        binding_(session_) {}

  static std::string version() { return Ort::GetVersionString(); }

  void add_input(const Input& input) {
    const auto dtype =
        input.is_float ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT : ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
    Ort::Value tensor =
        Ort::Value::CreateTensor(allocator_, input.sizes.data(), input.sizes.size(), dtype);
    std::memcpy(tensor.GetTensorMutableRawData(), input.bytes.data(), input.bytes.size());
    binding_.BindInput(session_.GetInputNames().at(inputs_.size()).c_str(), tensor);
    inputs_.push_back(std::move(tensor));
  }

  std::span<const Ort::Value> run() {
    if (outputs_.empty()) {
      run_first();
    } else {
      session_.Run(run_options_, binding_);
    }
    for (const State& state : states_) {
      std::ranges::copy(state.output, state.input);
    }
    return outputs_;
  }

  template <class Use>
  static void with_floats(std::span<const Ort::Value> results, size_t index, const Use& use) {
    if (index >= results.size()) {
      throw std::runtime_error("the model has fewer results than are expected");
    }
    use(floats_of(results[index]));
  }

 private:
  /// An output that is the next call's input. Silero names such a pair "state" and "stateN".
  struct State {
    std::span<const float> output;
    float* input;
  };

  /// Lets ONNX Runtime allocate the outputs, and binds them for the calls that follow.
  void run_first() {
    const std::vector<std::string> input_names = session_.GetInputNames();
    const std::vector<std::string> output_names = session_.GetOutputNames();
    for (const std::string& name : output_names) {
      binding_.BindOutput(name.c_str(), allocator_.GetInfo());
    }
    session_.Run(run_options_, binding_);
    outputs_ = binding_.GetOutputValues();
    for (size_t out = 0; out < outputs_.size(); ++out) {
      binding_.BindOutput(output_names[out].c_str(), outputs_[out]);
      for (size_t in = 0; in < inputs_.size(); ++in) {
        if (input_names[in] + "N" == output_names[out]) {
          states_.push_back({floats_of(outputs_[out]), inputs_[in].GetTensorMutableData<float>()});
        }
      }
    }
  }

  Ort::Env environment_{ORT_LOGGING_LEVEL_ERROR};
  Ort::AllocatorWithDefaultOptions allocator_;
  Ort::Session session_;
  Ort::IoBinding binding_;
  Ort::RunOptions run_options_;
  std::vector<Ort::Value> inputs_;
  std::vector<Ort::Value> outputs_;
  std::vector<State> states_;
};

}  // namespace

int main(int argc, char** argv) { return host_main<OnnxRuntime>(argc, argv); }
