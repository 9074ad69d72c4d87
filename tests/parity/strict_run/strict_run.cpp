// strict_run MODEL OUT ARG...: streams inputs through a prepared `forward`, on a new thread, saves
// the outputs of every call, and prints what could have stalled it. An ARG is an int, or a .npy
// file with a row for each call.
#include <keyrail/keyrail.hpp>
#include <keyrail/tensor_files.hpp>

#include <future>
#include <iostream>

#include "support/stalls.hpp"

namespace kr = keyrail;

namespace {

using Inputs = std::vector<kr::Value>;

std::span<const kr_value> boxed(const Inputs& inputs) {
  return {reinterpret_cast<const kr_value*>(inputs.data()), inputs.size()};
}

std::vector<Inputs> read_calls(std::span<const std::string> arguments) {
  std::vector<Inputs> calls(kr::read_tensor(arguments[0]).size(0));
  for (const std::string& argument : arguments) {
    const kr::Tensor rows = argument.ends_with(".npy") ? kr::read_tensor(argument) : kr::Tensor();
    for (size_t i = 0; i < calls.size(); ++i) {
      calls[i].push_back(rows ? kr::Value(kr::select(rows, 0, static_cast<int64_t>(i)))
                              : kr::Value(std::stol(argument)));
    }
  }
  return calls;
}

void stream(std::span<const std::string> words) {
  const kr::Model model = kr::Model::load(words[1]);
  const std::vector<Inputs> calls = read_calls(words.subspan(3));
  const kr::Method forward = model.clone().method();
  forward.run(calls[0]);
  const Stalls usual = stalls_in([&] { forward.run(calls[0]); });

  kr::PreparedMethod prepared = model.method().prepare_boxed(boxed(calls[0]));
  std::vector<std::vector<kr::Tensor>> outputs(calls.size());
  std::ranges::generate(outputs, [&] { return prepared.make_outputs(); });
  const std::function<void()> run_all = [&] {
    for (size_t i = 0; i < calls.size(); ++i) {
      prepared.run_boxed_into(outputs[i], boxed(calls[i]));
    }
  };
  const Stalls strict = std::async(std::launch::async, stalls_in, std::cref(run_all)).get();

  std::vector<kr::Tensor> flat;
  for (const std::vector<kr::Tensor>& results : outputs) {
    for (const kr::Tensor& result : results) {
      flat.push_back(kr::flatten(result));
    }
  }
  kr::write_npy(words[2], kr::cat(flat));
  std::cout << R"({"strict": [)" << strict.allocations << ", " << strict.locks << R"(], "usual": [)"
            << usual.allocations << ", " << usual.locks << "]}\n";
}

}  // namespace

int main(int count, char** words) {
  try {
    stream(std::vector<std::string>(words, words + count));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
