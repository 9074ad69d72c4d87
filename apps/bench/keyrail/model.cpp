// Keyrail's host in the model suite: the plain C++ API, with no option set but the threads.
#include <keyrail/model.hpp>

#include "../suite/host.hpp"

namespace kr = keyrail;

namespace {

class Keyrail {
 public:
  explicit Keyrail(const HostOptions& options)
      : forward_(kr::Model::load(options.model, {.threads = static_cast<uint32_t>(options.threads)})
                     .method()) {}

  static std::string version() { return BENCH_KEYRAIL_VERSION; }

  void add_input(const Input& input) {
    const kr::Tensor tensor = input.is_float ? tensor_of<float>(input) : tensor_of<int64_t>(input);
    inputs_.push_back(tensor.dim() == 0 ? kr::Value(tensor.item()) : kr::Value(tensor));
  }

  kr::Output run() const { return forward_.run(inputs_); }

  template <class Use>
  static void with_floats(const kr::Output& results, size_t index, const Use& use) {
    const kr::Tensor tensor = results.values().at(index).tensor().contiguous();
    use(std::span(tensor.data<float>(), tensor.numel()));
  }

 private:
  template <class T>
  static kr::Tensor tensor_of(const Input& input) {
    const std::span elements(reinterpret_cast<const T*>(input.bytes.data()), input.count);
    return kr::Tensor::of<T>(elements, input.sizes);
  }

  kr::Method forward_;
  std::vector<kr::Value> inputs_;
};

}  // namespace

int main(int argc, char** argv) { return host_main<Keyrail>(argc, argv); }
