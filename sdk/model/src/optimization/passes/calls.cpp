#include "calls.hpp"

#include "execution/aliasing.hpp"

namespace keyrail::model {
namespace {

void append_key(std::string& key, const kr_value& value) {
  append_bytes(key, value.kind);
  if (value.kind > KR_KIND_TENSOR) {
    append_bytes(key, value.size);
  }
  if (value.kind == KR_KIND_STRING) {
    key += unbox<std::string_view>(value);
  } else if (value.kind == KR_KIND_INT_LIST || value.kind == KR_KIND_FLOAT_LIST) {
    key.append(value.as.string, value.size * sizeof(int64_t));
  } else if (value.kind == KR_KIND_LIST) {
    for (const kr_value& item : unbox<List<kr_value>>(value)) {
      append_key(key, item);
    }
  } else if (value.kind != KR_KIND_NONE && value.kind != KR_KIND_DEVICE) {
    append_bytes(key, value.as.integer);
  }
}

std::optional<double> number_named(const TracedCall& call,
                                   std::initializer_list<std::string_view> names) {
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const std::optional<double> number = number_at(call, i);
    if (number && std::ranges::count(names, call.op.arguments()[i]->name) > 0) {
      return number;
    }
  }
  return std::nullopt;
}

// In training, the norms update their running statistics with no mark in their schemas.
bool updates_statistics(const TracedCall& call) {
  return number_named(call, {"training", "use_input_stats"}).value_or(0) != 0;
}

bool always_reads_layout(Operator op) {
  return is_layout_reader(op.name()) || op.name() == "aten::view_as_complex";
}

}  // namespace

std::optional<double> number_at(const TracedCall& call, size_t i) {
  const Term& term = call.arguments[i];
  if (term.kind != KR_KIND_INT && term.kind != KR_KIND_FLOAT && term.kind != KR_KIND_BOOL) {
    return std::nullopt;
  }
  return term.value.as<Scalar>().to<double>();
}

std::vector<int64_t> ints_at(const TracedCall& call, size_t i) {
  const Value& value = call.arguments[i].value;
  if (value.kind() == KR_KIND_INT) {
    return {value.as<int64_t>()};
  }
  return value.is_none() ? std::vector<int64_t>() : value.as<std::vector<int64_t>>();
}

void append_key(std::string& key, const TracedCall& call,
                const std::function<uint32_t(TensorId)>& number_of) {
  append_bytes(key, call.op);
  for (const Term& term : call.arguments) {
    append_key(key, term.value.raw());
    append_bytes(key, static_cast<uint32_t>(term.tensors.size()));
    for (const TensorId id : term.tensors) {
      append_bytes(key, id == no_tensor ? no_tensor : number_of(id));
    }
  }
}

bool drops_nothing(const TracedCall& call) {
  return call.op.is(KR_OP_RANDOM) && call.arguments.size() == 3 &&
         call.op.name().starts_with("aten::") &&
         call.op.name().find("dropout") != std::string_view::npos &&
         (number_at(call, 1) == 0 || number_at(call, 2) == 0);
}

std::vector<TensorId> written_by(const TracedCall& call) {
  std::vector<TensorId> written;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const kr_argument& formal = *call.op.arguments()[i];
    const auto term = std::span(call.arguments).subspan(i, 1);
    if (term[0].tensors.empty()) {
      continue;
    }
    if ((formal.flags & KR_ARGUMENT_WRITTEN) != 0
            ? !drops_nothing(call) && !is(call, "aten::detach_")
            : std::string_view(formal.name).starts_with("running_") && updates_statistics(call)) {
      for_each_tensor(term, [&](TensorId id) { written.push_back(id); });
    }
  }
  return written;
}

bool is_random(const TracedCall& call) {
  if (call.op.is(KR_OP_RANDOM)) {
    return !drops_nothing(call);
  }
  // Attention and the recurrent layers have no mark, since they seldom drop anything.
  return number_named(call, {"dropout", "dropout_p"}).value_or(0) != 0 &&
         number_named(call, {"train"}) != 0;
}

// Which element gets which random number may depend on the strides too.
bool reads_layout(const TracedCall& call) {
  return always_reads_layout(call.op) || (call.op.is(KR_OP_RANDOM) && !drops_nothing(call));
}

bool is_always_plain(Operator op) {
  const auto may_have_effect = [](const kr_argument* formal) {
    const std::string_view name = formal->name;
    return (formal->flags & KR_ARGUMENT_WRITTEN) != 0 || name.starts_with("running_") ||
           name.starts_with("dropout");
  };
  return !op.is(KR_OP_RANDOM) && !always_reads_layout(op) && !op.results().empty() &&
         std::string_view(op.results()[0]->type) == "Tensor" &&
         std::ranges::none_of(op.arguments(), may_have_effect);
}

bool has_effects(const TracedCall& call) {
  if (std::ranges::all_of(call.results, [](const Term& term) { return term.tensors.empty(); })) {
    // These were checked as the trace was made.
    return !is_any(call, {"aten::_assert_tensor_metadata", "aten::_assert_scalar",
                          "aten::sym_constrain_range", "aten::sym_constrain_range_for_size"});
  }
  return is_random(call) || !written_by(call).empty();
}

}  // namespace keyrail::model
