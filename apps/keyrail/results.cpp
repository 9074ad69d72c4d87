#include "results.hpp"

#include "console.hpp"

#include <keyrail/print.hpp>
#include <keyrail/tensor_files.hpp>

#include <algorithm>

namespace keyrail::cli {
namespace {

bool holds_tensor(const Output& output) {
  return std::ranges::any_of(output.values(), &Value::is_tensor);
}

// As Python writes it.
std::string on_one_line(const kr_tree& tree) {
  if (tree.kind == KR_STRUCTURE_LEAF) {
    return describe(tree.value);
  }
  std::vector<std::string> items;
  items.reserve(tree.child_count);
  for (const kr_tree& child : std::span(tree.children, tree.child_count)) {
    const bool has_key = tree.kind == KR_STRUCTURE_DICT || tree.kind == KR_STRUCTURE_OBJECT;
    items.push_back((has_key ? describe(child.key) + ": " : "") + on_one_line(child));
  }
  const std::string_view brackets = tree.kind == KR_STRUCTURE_LIST    ? "[]"
                                    : tree.kind == KR_STRUCTURE_TUPLE ? "()"
                                                                      : "{}";
  return text(brackets.substr(0, 1), items, brackets.substr(1));
}

// The way to each leaf in Python, depth first.
void find_paths(const kr_tree& tree, const std::string& path, std::vector<std::string>& paths) {
  if (tree.kind == KR_STRUCTURE_LEAF) {
    paths.push_back(path);
  }
  for (size_t i = 0; i < tree.child_count; ++i) {
    const kr_value& key = tree.children[i].key;
    const std::string step = tree.kind == KR_STRUCTURE_DICT ? text("[", describe(key), "]")
                             : key.kind == KR_KIND_STRING ? text(".", unbox<std::string_view>(key))
                                                          : text("[", i, "]");
    find_paths(tree.children[i], path + step, paths);
  }
}

void render(const Output& output, const std::string& label, std::string& out) {
  const bool is_plain_list = output.kind() == KR_STRUCTURE_LIST && !holds_tensor(output);
  if (output.size() == 0 || is_plain_list) {
    const std::string shown =
        holds_tensor(output) ? to_string(output.tensor()) : on_one_line(output.raw());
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
  return kind == KR_KIND_TENSOR || kind == KR_KIND_INT || kind == KR_KIND_FLOAT ||
         kind == KR_KIND_BOOL;
}

Tensor as_tensor(const Value& value) {
  switch (value.kind()) {
    case KR_KIND_BOOL:
      return Tensor::of<bool>({value.as<bool>()}, {});
    case KR_KIND_INT:
      return Tensor::of<int64_t>({value.as<int64_t>()}, {});
    case KR_KIND_FLOAT:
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
                                   [](const kr_slot* slot) { return slot->kind != KR_KIND_NONE; });
  const bool is_known = std::ranges::none_of(outputs, [](const kr_slot* slot) {
    return (slot->flags & (KR_SLOT_NESTED | KR_SLOT_OPTIONAL)) != 0;
  });
  if (path.ends_with(".npy") && is_known && count != 1) {
    fail(ErrorKind::value, printable(path), ": a .npy file holds one tensor, but the model has ",
         count, " outputs\n  Write a .safetensors file instead.");
  }
}

void save_results(const std::string& path, const Output& output) {
  FileTensors tensors;
  FileMetadata metadata;
  std::vector<std::string> paths;
  find_paths(output.raw(), "output", paths);
  for (size_t i = 0; i < output.values().size(); ++i) {
    const Value& value = output.values()[i];
    const std::string place = printable(paths[i]);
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
    fail(ErrorKind::value, printable(path), ": the model's output is not one tensor or number",
         "\n  Write a .safetensors file instead.");
  }
}

}  // namespace keyrail::cli
