#include "weight_wrapping.hpp"

#include "files/mapped_file.hpp"
#include "layout.hpp"

#include <keyrail/subclass.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace keyrail::model {
namespace {

// A decomposed export transposes a weight on its way to a product.
constexpr std::string_view matrix_readers[] = {"aten::linear",  "aten::embedding",    "aten::mm",
                                               "aten::addmm",   "aten::matmul",       "aten::t",
                                               "aten::permute", "aten::transpose.int"};

void find_matrices(const Block& block, std::set<VariableId>& found) {
  for (const Node& node : block.nodes) {
    for (const Block& inner : node.blocks) {
      find_matrices(inner, found);
    }
    if (reads_matrices(node)) {
      for (const Input& input : node.inputs) {
        found.insert(input.variable);
      }
    }
  }
}

// Wraps weights that lie in `source`. Gives whether the wrappers are free of it.
bool wrap_views(const Storage& source, std::span<Variable* const> weights,
                const Settings& settings) {
  const auto loan = std::make_shared<Storage>(source);
  std::vector<std::pair<Tensor, Tensor>> done;
  for (Variable* weight : weights) {
    const Tensor original = weight->value.tensor();
    auto twin = std::ranges::find_if(
        done, [&](const auto& other) { return is_same_view(other.first, original); });
    if (twin == done.end()) {
      const Storage lent =
          Storage::wrap(source.device(), source.handle(), source.nbytes(), 0, loan);
      const Tensor matrix = Tensor::over(lent, original.dtype(), original.sizes(),
                                         original.strides(), original.storage_offset());
      twin = done.emplace(twin, original, wrap_weight(matrix, weight->name, settings));
    }
    weight->value = twin->second;
  }
  settings.device.synchronize();
  return loan.use_count() == 1;
}

}  // namespace

bool reads_matrices(const Node& node) {
  return node.op != nullptr && std::ranges::count(matrix_readers, node.op->name) > 0;
}

Tensor wrap_weight(const Tensor& matrix, std::string_view name, const Settings& settings) {
  try {
    return Operator(settings.weight_wrapper).call(matrix.to(settings.device));
  } catch (const Error& error) {
    throw Error(error.kind(), text("weight '", printable(name), "': ", error.message()),
                error.plugin(), error.op());
  }
}

const kr_operator* find_weight_wrapper(const std::string& type) {
  if (!TensorType(type).is_wrapper()) {
    fail(ErrorKind::type, "cannot wrap weights in \"", type, "\": that type is no wrapper");
  }
  return Operator(type + "::wrap").raw();
}

void wrap_weights(Graph& graph, const Aliasing& aliasing, const Settings& settings) {
  if (settings.weight_wrapper == nullptr) {
    return;
  }
  const Scope scope(settings.scope);
  std::set<VariableId> read;
  find_matrices(graph.body, read);

  struct Sharers {
    Storage storage;
    std::vector<Variable*> matrices;
    bool has_others = false;
    bool is_written = false;
  };
  std::map<const kr_storage*, Sharers> by_storage;
  for (VariableId id = 0; id < graph.variables.size(); ++id) {
    Variable& variable = graph.variables[id];
    if (!variable.value.is_tensor()) {
      continue;
    }
    const Tensor& tensor = variable.value.tensor();
    Sharers& sharers = by_storage[tensor.raw()->storage];
    sharers.storage = tensor.storage();
    sharers.is_written |= aliasing.is_written(id);
    if (variable.origin == Origin::weight && tensor.dim() == 2 && is_floating(tensor.dtype()) &&
        read.contains(id) && !aliasing.needs_layout(id)) {
      sharers.matrices.push_back(&variable);
    } else {
      sharers.has_others = true;
    }
  }
  for (const auto& [address, sharers] : by_storage) {
    if (!sharers.is_written && !sharers.matrices.empty() &&
        wrap_views(sharers.storage, sharers.matrices, settings) && !sharers.has_others) {
      files::drop_pages(sharers.storage.handle(), sharers.storage.nbytes());
    }
  }
}

}  // namespace keyrail::model
