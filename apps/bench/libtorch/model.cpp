// libtorch's host in the model suite.
#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/version.h>

#include "../suite/host.hpp"

namespace {

torch::jit::Module load(const HostOptions& options) {
  at::set_num_threads(options.threads);
  torch::jit::Module module = torch::jit::load(options.model);
  // A frozen module has lost this attribute.
  if (module.hasattr("training")) {
    module.eval();
    module = torch::jit::freeze(module);
  }
  return options.is_optimized ? torch::jit::optimize_for_inference(module) : module;
}

class Libtorch {
 public:
  explicit Libtorch(const HostOptions& options)
      : module_(load(options)), forward_(module_.get_method("forward")) {}

  static std::string version() { return TORCH_VERSION; }

  void add_input(Input input) {
    const at::ScalarType dtype = input.is_float ? at::kFloat : at::kLong;
    const at::Tensor tensor = at::from_blob(input.bytes.data(), input.sizes, dtype).clone();
    inputs_.push_back(tensor.dim() == 0 ? c10::IValue(tensor.item()) : c10::IValue(tensor));
  }

  c10::IValue run() const { return forward_(inputs_); }

  template <class Use>
  static void with_floats(const c10::IValue& results, size_t index, const Use& use) {
    const c10::IValue& result =
        results.isTuple() ? results.toTupleRef().elements().at(index) : results;
    const at::Tensor tensor = result.toTensor().contiguous();
    use(std::span(tensor.const_data_ptr<float>(), tensor.numel()));
  }

 private:
  c10::InferenceMode inference_;
  /// A method does not keep its module alive.
  torch::jit::Module module_;
  torch::jit::Method forward_;
  std::vector<c10::IValue> inputs_;
};

}  // namespace

int main(int argc, char** argv) { return host_main<Libtorch>(argc, argv); }
