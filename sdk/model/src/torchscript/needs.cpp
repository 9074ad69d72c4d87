#include "needs.hpp"

#include "passing_errors.hpp"

#include <keyrail/discovery.hpp>
#include <keyrail/operator.hpp>

#include <algorithm>
#include <set>

namespace keyrail::torchscript {
namespace {

using files::PickleObject;
using script::Syntax;
using script::Tree;
using Names = std::set<std::string>;

constexpr std::string_view custom_prefix = "__torch__.torch.classes.";

constexpr std::string_view autograd_functions[] = {"grad", "backward"};
constexpr std::string_view quantising_prefixes[] = {
    "quantize", "dequantize", "fake_quantize", "_make_per_",
    "int_repr", "q_",         "fbgemm_",       "_empty_affine_quantized"};

bool is_custom_class(const PickleObject& object) {
  return object.kind == PickleObject::Kind::script_class &&
         is_custom(object.value.as<std::string_view>());
}

bool is_registered(const std::string& name_space, const std::string& name) {
  const std::string wanted = text(name_space, "::", name);
  try {
    return std::ranges::any_of(operators(name_space), [&](const Operator& op) {
      return op.name().substr(0, op.name().find('.')) == wanted;
    });
  } catch (const Error& error) {
    rethrow_if_passing(error);
    return false;
  }
}

class Needs {
 public:
  void add(const Tree& tree) {
    const std::string name = tree.is(Syntax::attribute) ? dotted_name(tree) : "";
    if (!name.empty()) {
      return add(name);
    }
    for (const Tree& child : tree.children) {
      add(child);
    }
  }

  void add(const PickleObject& object) {
    if (is_custom_class(object)) {
      add(std::string(object.value.as<std::string_view>()));
    } else if (object.kind == PickleObject::Kind::quantised) {
      has_quantised_tensors_ = true;
    }
  }

  std::string describe() const {
    const auto line = [](std::string_view kind, const Names& names) {
      const std::vector<std::string> listed(names.begin(), names.end());
      return names.empty() ? "" : text("\n  ", kind, ": ", printable(text(listed)));
    };
    return text(line("autograd", autograd_), has_quantised_tensors_ ? "\n  quantised tensors" : "",
                line("quantised operators", quantised_), line("custom C++ classes", classes_),
                line("operators that no plugin provides", operators_));
  }

 private:
  void add(const std::string& name) {
    if (!seen_.insert(name).second) {
      return;
    }
    // "ops.NAMESPACE.NAME", "torch.NAME" or "__torch__.torch.classes.NAMESPACE.NAME[.MEMBER]"
    const auto pair_after = [&](std::string_view prefix) {
      const std::string rest = name.substr(prefix.size());
      const size_t dot = std::min(rest.find('.'), rest.size());
      const std::string tail = rest.substr(std::min(dot + 1, rest.size()));
      return std::pair(rest.substr(0, dot), tail.substr(0, tail.find('.')));
    };
    if (is_custom(name)) {
      const auto [name_space, custom] = pair_after(custom_prefix);
      classes_.insert(text(name_space, ".", custom));
    } else if (name.starts_with("ops.")) {
      const auto [name_space, op] = pair_after("ops.");
      add_operator(name_space, op);
    } else if (name.starts_with("torch.autograd.")) {
      autograd_.insert(name);
    } else if (name.starts_with("torch.")) {
      add_operator("aten", pair_after("torch.").first);
    }
  }

  void add_operator(const std::string& name_space, const std::string& name) {
    const bool is_aten = name_space == "aten";
    const auto begins_name = [&](std::string_view prefix) { return name.starts_with(prefix); };
    Names* kind = is_aten || name_space == "prim" || name_space == "cuda" ? nullptr : &operators_;
    if (is_aten && std::ranges::count(autograd_functions, name) > 0) {
      autograd_.insert("torch." + name);
    } else if (is_aten ? std::ranges::any_of(quantising_prefixes, begins_name)
                       : name_space.ends_with("quantized")) {
      kind = &quantised_;
    }
    if (kind != nullptr && !is_registered(name_space, name)) {
      kind->insert(text(name_space, "::", name));
    }
  }

  Names seen_;
  Names autograd_;
  Names quantised_;
  Names classes_;
  Names operators_;
  bool has_quantised_tensors_ = false;
};

}  // namespace

// Streams and events are built in.
bool is_custom(std::string_view name) {
  return name.starts_with(custom_prefix) &&
         !text(name.substr(custom_prefix.size()), ".").starts_with("cuda.");
}

bool holds_foreign_objects(const files::PickleHeap& heap) {
  return std::ranges::any_of(heap.objects(), [](const PickleObject& object) {
    return is_custom_class(object) || object.kind == PickleObject::Kind::quantised;
  });
}

std::string describe_needs(Code& code, std::span<const files::PickleHeap* const> pickles) {
  Needs needs;
  for (const std::string& module : code.modules()) {
    if (const CodeFile* file = code.file(module)) {
      needs.add(file->source.root());
    }
  }
  for (const files::PickleHeap* heap : pickles) {
    for (const PickleObject& object : heap->objects()) {
      needs.add(object);
    }
  }
  return needs.describe();
}

}  // namespace keyrail::torchscript
