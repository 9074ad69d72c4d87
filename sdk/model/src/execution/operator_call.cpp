#include "operator_call.hpp"

#include <keyrail/operator.hpp>

#include <algorithm>

namespace keyrail::model {
namespace {

using script::Kind;

bool takes(uint64_t kinds, kr_kind kind) { return (kinds >> kind & 1U) != 0; }

/// Room for the lists of one call. Short ones, which are nearly all, lie on the stack.
class Scratch {
 public:
  template <class Item>
  Item* take(size_t count) {
    const size_t words = count * (sizeof(Item) / sizeof(uint64_t));
    if (words <= std::size(near_) - used_) {
      return reinterpret_cast<Item*>(near_ + std::exchange(used_, used_ + words));
    }
    return reinterpret_cast<Item*>(far_.emplace_back(words).data());
  }

 private:
  uint64_t near_[128];
  size_t used_ = 0;
  std::vector<std::vector<uint64_t>> far_;
};

// The dispatcher would convert these too, but on its slow path.
kr_value converted(const kr_value& value, uint64_t kinds, Device own) {
  if (takes(kinds, value.kind)) {
    return value;
  }
  if (value.kind == KR_KIND_INT && takes(kinds, KR_KIND_DTYPE)) {
    return detail::integer_value(KR_KIND_DTYPE, value.as.integer);
  }
  if (value.kind == KR_KIND_INT && takes(kinds, KR_KIND_FLOAT)) {
    return box(static_cast<double>(value.as.integer));
  }
  if (value.kind == KR_KIND_STRING && takes(kinds, KR_KIND_DEVICE)) {
    return box(script::device_named(unbox<std::string_view>(value), own));
  }
  return value;
}

kr_value borrow(const Datum& datum, uint64_t kinds, Scratch& scratch, size_t depth);

template <class At>
kr_value pack(size_t count, At at, uint64_t kinds, Scratch& scratch, size_t depth) {
  uint64_t found = 0;
  for (size_t i = 0; i < count; ++i) {
    found |= uint64_t{1} << std::min<kr_kind>(at(i).raw().kind, KR_KIND_LIST);
  }
  const auto suits = [&](kr_kind list, kr_kind item, kr_kind other) {
    return takes(kinds, list) && (found & ~(uint64_t{1} << item | uint64_t{1} << other)) == 0;
  };
  const auto fill = [&]<class Read>(Read read) {
    auto* items = scratch.take<std::invoke_result_t<Read, const Datum&>>(count);
    for (size_t i = 0; i < count; ++i) {
      items[i] = read(at(i));
    }
    return items;
  };
  const uint32_t size = detail::checked_size(count);
  if (suits(KR_KIND_INT_LIST, KR_KIND_INT, KR_KIND_BOOL)) {
    return {
        KR_KIND_INT_LIST, size, {.ints = fill([](const Datum& x) { return x.raw().as.integer; })}};
  }
  if (suits(KR_KIND_TENSOR_LIST, KR_KIND_TENSOR, KR_KIND_NONE)) {
    const auto tensor = [](const Datum& x) { return x.is_none() ? nullptr : x.raw().as.tensor; };
    return {KR_KIND_TENSOR_LIST, size, {.tensors = fill(tensor)}};
  }
  if (suits(KR_KIND_FLOAT_LIST, KR_KIND_FLOAT, KR_KIND_INT)) {
    const auto real = [](const Datum& x) { return x.number().to<double>(); };
    return {KR_KIND_FLOAT_LIST, size, {.reals = fill(real)}};
  }
  const auto any = [&](const Datum& x) {
    return borrow(x, ~uint64_t{0}, scratch, script::deeper(depth));
  };
  return {KR_KIND_LIST, size, {.items = fill(any)}};
}

kr_value borrow(const Datum& datum, uint64_t kinds, Scratch& scratch, size_t depth) {
  if (datum.is_abi_value()) {
    return datum.raw();
  }
  if (datum.is(Kind::string)) {
    return box(datum.string());
  }
  const script::Data& items = datum.items();
  const auto at = [&](size_t i) -> const Datum& { return items[i]; };
  return pack(items.size(), at, kinds, scratch, depth);
}

}  // namespace

OperatorCall::OperatorCall(const kr_operator* op, Device device) : op_(op), device_(device) {
  preset_.reserve(op->argument_count);
  for (const kr_argument* argument : Operator(op).arguments()) {
    preset_.push_back(argument->default_value);
  }
}

void OperatorCall::set_constant(size_t position, const kr_value& constant) {
  preset_[position] = converted(constant, op_->arguments[position]->kinds, device_);
}

void OperatorCall::set_source(size_t position, ValueSource source) {
  operands_.push_back({position, op_->arguments[position]->kinds, source});
}

void OperatorCall::set_items(size_t position, std::vector<ValueSource> items,
                             const Datum* constants) {
  const uint64_t kinds = op_->arguments[position]->kinds;
  if (std::ranges::all_of(items, &ValueSource::is_constant)) {
    Scratch scratch;
    const auto at = [&](size_t i) -> const Datum& { return constants[items[i].index]; };
    preset_[position] = lists_.emplace_back(pack(items.size(), at, kinds, scratch, 0)).raw();
  } else {
    operands_.push_back({position, kinds, {}, true, std::move(items)});
  }
}

void OperatorCall::default_to_own_device() {
  defaults_to_device_ = true;
  for (size_t i = 0; i < preset_.size(); ++i) {
    if (takes(op_->arguments[i]->kinds, KR_KIND_DEVICE) && preset_[i].kind == KR_KIND_NONE) {
      preset_[i] = box(device_);
    }
  }
}

void OperatorCall::run(const Activation& activation, std::span<const uint32_t> targets) const {
  kr_value arguments[KR_MAX_ARGUMENTS];
  std::ranges::copy(preset_, arguments);
  Scratch scratch;
  for (const Operand& operand : operands_) {
    kr_value& argument = arguments[operand.position];
    if (operand.is_gathered) {
      const auto at = [&](size_t i) -> const Datum& { return activation[operand.items[i]]; };
      argument = pack(operand.items.size(), at, operand.kinds, scratch, 0);
    } else if (const Datum& datum = activation[operand.source]; datum.is(Kind::tensor)) {
      argument.kind = KR_KIND_TENSOR;
      argument.as.tensor = datum.raw().as.tensor;
    } else if (datum.is_none() && defaults_to_device_ && takes(operand.kinds, KR_KIND_DEVICE)) {
      argument = box(device_);
    } else {
      argument = converted(borrow(datum, operand.kinds, scratch, 0), operand.kinds, device_);
    }
  }

  const bool copies = copying_op_ != nullptr &&
                      !unbox<Tensor>(detail::expect(arguments[0], KR_KIND_TENSOR)).is_contiguous();
  Results results(op_->result_count);
  check(api().call(copies ? copying_op_ : op_, arguments, preset_.size(), results.data()));
  for (size_t i = 0; i < targets.size(); ++i) {
    activation.registers[targets[i]] = results[i].kind == KR_KIND_TENSOR
                                           ? Datum(results.take(i).tensor())
                                           : Datum::from(results[i]);
  }
}

}  // namespace keyrail::model
