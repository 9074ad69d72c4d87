// The rules of operators in which several operands meet: products, joins and losses.
#include "rules.hpp"

#include <algorithm>

namespace keyrail::names {
namespace {

// Takes the first of the terms that commas separate.
std::string_view take_term(std::string_view& terms) {
  const std::string_view term = terms.substr(0, terms.find(','));
  terms.remove_prefix(std::min(term.size() + 1, terms.size()));
  return term;
}

// The names that the letters of Note [Labels] stand for.
class Labels {
 public:
  void bind(std::string_view term, const DimNames& names) {
    const auto letters = static_cast<int64_t>(term.size() - std::ranges::count(term, '*'));
    const int64_t spare = std::max<int64_t>(names.size() - letters, 0);
    if (spare > 0 && letters == static_cast<int64_t>(term.size())) {
      return;
    }
    int64_t d = names.size() - letters - spare;
    for (const char label : term) {
      if (label == '*' && spare > 0 && d + spare <= names.size()) {
        DimNames covered;
        covered.extend({names.begin() + d, static_cast<size_t>(spare)});
        broadcast(batch_, covered);
        d += spare;
      } else if (label != '*') {
        bind(label, std::ranges::count(term, label) > 1, names, d++);
      }
    }
  }

  DimNames spell(std::string_view term) const {
    DimNames names;
    for (const char label : term) {
      if (label == '*') {
        names.extend(batch_);
      } else {
        names.push_back(letters_[static_cast<uint8_t>(label)]);
      }
    }
    return names;
  }

 private:
  // A letter that one term repeats takes a diagonal, which merges dimensions.
  void bind(char label, bool is_repeated, const DimNames& names, int64_t d) {
    Name& known = letters_[static_cast<uint8_t>(label)];
    if (is_repeated) {
      known = clashed;
    } else if (label != '_' && d >= 0 && d < names.size()) {
      merge(known, names[d], names);
    }
  }

  std::array<Name, 256> letters_{};
  DimNames batch_;
};

template <class NamesOf>
void apply_labels(NamedCall& call, std::string_view text, NamesOf names_of) {
  std::string_view inputs = text.substr(0, text.find("->"));
  std::string_view results = text.substr(inputs.size() + 2);
  Labels labels;
  for (size_t i = 0; !inputs.empty(); ++i) {
    labels.bind(take_term(inputs), names_of(i));
  }
  if (results.find(',') == std::string_view::npos) {
    return call.give(labels.spell(results));
  }
  call.run();
  for (size_t i = 0; !results.empty(); ++i) {
    call.give(i, labels.spell(take_term(results)));
  }
}

void apply_labels(NamedCall& call, std::string_view text) {
  apply_labels(call, text, [&](size_t i) { return call.names(i); });
}

std::string labels_of_equation(std::string equation) {
  std::erase(equation, ' ');
  for (size_t at = 0; (at = equation.find("...")) != std::string::npos;) {
    equation.erase(at, 2)[at] = '*';
  }
  if (equation.find("->") != std::string::npos) {
    return equation;
  }
  std::string result;
  std::ranges::copy_if(equation, std::back_inserter(result), [&](char label) {
    return label != '*' && label != ',' && std::ranges::count(equation, label) == 1;
  });
  std::ranges::sort(result);
  return text(equation, "->*", result);
}

void contract(NamedCall& call, IntList left_dims, IntList right_dims) {
  const DimNames left = call.names(0);
  const DimNames right = call.names(1);
  for (size_t i = 0; i < std::min(left_dims.size(), right_dims.size()); ++i) {
    Name summed = left[left_dims[i]];
    merge(summed, right[right_dims[i]], right);
  }
  DimNames names = left.without(left_dims);
  names.extend(right.without(right_dims));
  call.give(names);
}

DimNames joint_names(const std::vector<Tensor>& tensors) {
  DimNames names;
  for (const Tensor& tensor : tensors) {
    broadcast(names, DimNames(tensor));
  }
  return names;
}

}  // namespace

void by_labels(NamedCall& call) { apply_labels(call, call.plan().labels); }

void matmul(NamedCall& call) {
  if (call.names(1).size() == 1) {
    apply_labels(call, "*k,k->*");
  } else {
    apply_labels(call, call.names(0).size() == 1 ? "k,*km->*m" : "*nk,*km->*nm");
  }
}

void einsum(NamedCall& call) {
  const kr_value equation = call.argument("equation");
  if (equation.kind != KR_KIND_STRING) {
    return call.give_none();
  }
  const std::vector<Tensor> operands = call.list(0);
  apply_labels(call, labels_of_equation({equation.as.string, equation.size}),
               [&](size_t i) { return i < operands.size() ? DimNames(operands[i]) : DimNames(); });
}

void tensordot(NamedCall& call) {
  contract(call, call.dims(0, call.names(0).size()), call.dims(1, call.names(1).size()));
}

void inner(NamedCall& call) {
  const int64_t left = call.names(0).size();
  const int64_t right = call.names(1).size();
  if (left == 0 || right == 0) {
    return pointwise(call);
  }
  contract(call, {left - 1}, {right - 1});
}

// The channels are summed over, and those of the result come from the weight.
void convolution(NamedCall& call) {
  DimNames names = call.names(0);
  const DimNames weight = call.names(1);
  const int64_t channels = names.size() - weight.size() + 1;
  if (weight.size() < 3 || channels < 0) {
    return call.give_none();
  }
  const bool is_transposed = call.flag("transposed") ||
                             Operator(call.plan().op).name().starts_with("aten::conv_transpose");
  merge(names[channels], weight[is_transposed ? 0 : 1], weight);
  names[channels] = weight[is_transposed ? 1 : 0];
  if (const DimNames bias = call.names(2); bias.size() == 1) {
    merge(names[channels], bias[0], bias);
  }
  call.give(names);
}

void concatenation(NamedCall& call) {
  // `cat` passes over a tensor of sizes [0], whatever the rank of the others.
  std::vector<Tensor> tensors = call.list(0);
  if (std::ranges::any_of(tensors, [](const Tensor& each) { return each && each.dim() > 1; })) {
    std::erase_if(tensors, [](const Tensor& each) { return each && each.dim() == 1; });
  }
  call.give(joint_names(tensors));
}

void stack(NamedCall& call) {
  DimNames names = joint_names(call.list(0));
  for (const int64_t d : call.dims(0, names.size() + 1)) {
    names.insert(d, nullptr);
  }
  call.give(names);
}

// The target has the input's dimensions, or all but that of the classes.
void class_loss(NamedCall& call) {
  const int64_t rank = call.names(0).size();
  if (call.names(1).size() == rank) {
    apply_labels(call, rank == 1 ? "c,c,c->" : "nc*,nc*,c->n*");
  } else {
    apply_labels(call, rank == 1 ? "c,_,c->" : "nc*,n*,c->n*");
  }
}

void comparison(NamedCall& call) {
  DimNames names = call.names(0);
  broadcast(names, call.names(1));
  call.run();
}

}  // namespace keyrail::names
