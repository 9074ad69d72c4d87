// Keyrail's side of benchmark.py. It reads one request from each line of its input:
//
//   operator NAME ARGUMENT...   sets the work to a call; see `read_argument`
//   model PATH                  sets it to a run on the model's sample inputs, and a wait
//   time COUNT                  does the work that often, waits, and prints the seconds for each
#include <keyrail/aten.hpp>
#include <keyrail/model.hpp>
#include <keyrail/operator.hpp>

#include <chrono>
#include <iostream>
#include <sstream>

namespace {

namespace kr = keyrail;
using Work = std::function<void()>;

template <class T>
T read(std::istream& in) {
  T value{};
  if (!(in >> value)) {
    kr::fail(kr::ErrorKind::value, "the request is incomplete");
  }
  return value;
}

kr::Dims read_list(std::istream& in) {
  kr::Dims list;
  for (auto count = read<size_t>(in); count > 0; --count) {
    list.push_back(read<int64_t>(in));
  }
  return list;
}

kr::DType read_dtype(std::istream& in) {
  const auto name = read<std::string>(in);
  for (const kr::DType dtype : kr::each_real_dtype) {
    if (kr::name_of(dtype) == name) {
      return dtype;
    }
  }
  kr::fail(kr::ErrorKind::value, "there is no dtype ", name);
}

// Dense, with values that look random: zeros could run faster than real data.
kr::Tensor read_tensor(std::istream& in, kr::Device device) {
  const kr::DType dtype = read_dtype(in);
  const kr::Dims sizes = read_list(in);
  const kr::Dims strides = read_list(in);
  const kr::Tensor steps = kr::arange(kr::product(sizes), kr::DType::float64, device);
  return kr::sin(steps * 12.9898).to(dtype).restrided(sizes, strides, 0);
}

kr::Value read_argument(const std::string& kind, std::istream& in, kr::Device device) {
  if (kind == "tensor") {
    return read_tensor(in, device);
  }
  if (kind == "list") {
    return kr::IntList(read_list(in));
  }
  if (kind == "int") {
    return read<int64_t>(in);
  }
  if (kind == "float") {
    return read<double>(in);
  }
  if (kind == "dtype") {
    return read_dtype(in);
  }
  return kind == "None" ? kr::Value() : kr::Value(kind == "True");
}

Work operator_work(std::istream& in, kr::Device device) {
  const kr::Operator op(read<std::string>(in));
  std::vector<kr::Value> args;
  std::vector<kr_value> raws;
  for (std::string kind; in >> kind;) {
    raws.push_back(args.emplace_back(read_argument(kind, in, device)).raw());
  }
  const auto owners = std::make_shared<std::vector<kr::Value>>(std::move(args));
  return [op, raws, owners] { op.call_boxed(raws); };
}

Work model_work(std::istream& in, kr::Device device) {
  std::string path;
  std::getline(in >> std::ws, path);
  const kr::Method method =
      kr::Model::load(path, {.device = device.name(), .fallback = kr::Fallback::error}).method();
  std::vector<kr::Value> inputs;
  for (const kr::Value& input : method.sample_inputs()) {
    inputs.emplace_back(input.tensor().to(device));
  }
  return [method, inputs, device] {
    method.run(inputs);
    device.synchronize();
  };
}

double seconds_for(const Work& work, int count, kr::Device device) {
  device.synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) {
    work();
  }
  device.synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
}

void serve(kr::Device device) {
  const kr::Scope scope({.fallback = kr::Fallback::error});
  Work work;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream in(line);
    const auto request = read<std::string>(in);
    if (request == "time") {
      std::cout << seconds_for(work, read<int>(in), device) << '\n' << std::flush;
    } else {
      work = request == "model" ? model_work(in, device) : operator_work(in, device);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    serve(argc > 1 ? argv[1] : "cuda");
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
