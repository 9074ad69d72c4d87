#include "results.hpp"

#include "console.hpp"

#include <keyrail/print.hpp>
#include <keyrail/tensor_files.hpp>

#include <algorithm>

namespace keyrail::cli {
namespace {

void render(const Output& output, const std::string& label, std::string& out) {
  if (output.kind() == KR_STRUCTURE_LEAF) {
    const Value value = output.value();
    const std::string shown = value.is_tensor() ? to_string(value.tensor()) : describe(value.raw());
    // A label beside a tensor of several lines would push its first line out of its column.
    const bool one_line = shown.find('\n') == std::string::npos;
    out += text(label, label.empty() ? "" : (one_line ? ": " : ":\n"), shown, "\n");
    return;
  }
  for (size_t i = 0; i < output.size(); ++i) {
    const Output item = output[i];
    if (!item.key().empty()) {
      render(item, text(label, label.empty() ? "" : ".", printable(item.key())), out);
    } else {
      render(item, label.empty() && output.size() == 1 ? "" : text(label, "[", i, "]"), out);
    }
  }
}

bool has_elements(kr_kind kind) {
  return kind == KR_TENSOR || kind == KR_INT || kind == KR_FLOAT || kind == KR_BOOLEAN;
}

Tensor as_tensor(const Value& value) {
  switch (value.kind()) {
    case KR_BOOLEAN:
      return Tensor::of<bool>({value.as<bool>()}, {});
    case KR_INT:
      return Tensor::of<int64_t>({value.as<int64_t>()}, {});
    case KR_FLOAT:
      return Tensor::of<double>({value.as<double>()}, {});
    default:
      return value.tensor();
  }
}

}  // namespace

void print_results(const Output& output) {
  std::string out;
  render(output, "", out);
  print(out);
}

void check_results_fit(const std::string& path, const Method& method) {
  const auto outputs = method.outputs();
  const auto count = std::count_if(outputs.begin(), outputs.end(),
                                   [](const kr_slot* slot) { return slot->kind != KR_NONE; });
  if (path.ends_with(".npy") && count != 1) {
    fail(ErrorKind::value, printable(path), ": a .npy file holds one tensor, but the model has ",
         count, " outputs\n  Write a .safetensors file instead.");
  }
}

void save_results(const std::string& path, const Method& method, const Output& output) {
  NamedTensors tensors;
  FileMetadata metadata;
  for (size_t i = 0; i < output.values().size(); ++i) {
    const Value& value = output.values()[i];
    const std::string place = printable(method.outputs()[i]->path);
    if (has_elements(value.kind())) {
      const std::string key = text(tensors.size());
      tensors.emplace(key, as_tensor(value));
      metadata.emplace(key, place);
    } else {
      metadata.emplace(place, describe(value.raw()));
    }
  }

  if (!path.ends_with(".npy")) {
    write_safetensors(path, tensors, metadata);
  } else if (tensors.size() == 1) {
    write_npy(path, tensors.begin()->second);
  } else {
    fail(ErrorKind::value, printable(path), ": the model's output is not a tensor or a number",
         "\n  Write a .safetensors file instead.");
  }
}

}  // namespace keyrail::cli
