#include "rules/derived_forms.hpp"

#include "creation/options.hpp"
#include "rules/overlap.hpp"
#include "rules/promotion.hpp"

#include <keyrail/aten.hpp>
#include <keyrail/closure.hpp>

#include <algorithm>

namespace keyrail::aten {
namespace {

// The operator under a form. It cannot be looked up until the plugin has started.
class Base {
 public:
  explicit Base(std::string name) : name_(std::move(name)), op_(name_.c_str()) {}

  Operator op() { return Operator(op_.get()); }

 private:
  std::string name_;
  detail::LazyOperator op_;
};

template <void (*form)(const Call&, Operator)>
kr_closure form_closure(std::string name) {
  const auto base = std::make_shared<Base>(std::move(name));
  detail::keep_forever(base);
  const kr_function run = [](void* state, const kr_call* raw, const kr_value* args,
                             kr_value* slots) {
    return guarded([&] { form(Call(raw, args, slots), static_cast<Base*>(state)->op()); });
  };
  return {run, base.get()};
}

// Whether `op` may write to `target` while it reads `args`: see Note [Result slots].
bool may_offer(const Tensor& target, Operator op, List<kr_value> args) {
  check_writable(target);
  bool is_safe = true;
  for (const kr_value& value : args) {
    if (value.kind == KR_KIND_TENSOR && op.is(KR_OP_POINTWISE)) {
      is_safe &= checked_overlap(target, unbox<Tensor>(value)) != Overlap::possible;
    } else if (value.kind == KR_KIND_TENSOR) {
      is_safe &= overlap_of(target, unbox<Tensor>(value)) == Overlap::none;
    } else if (value.kind == KR_KIND_TENSOR_LIST) {
      for (const Tensor& item : unbox<TensorList>(value)) {
        is_safe &= !item || overlap_of(target, item) == Overlap::none;
      }
    }
  }
  return is_safe;
}

Results call_offering(Operator op, List<kr_value> args, List<kr_value> targets) {
  Results results(targets.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    const Tensor& target = unbox<Tensor>(targets[i]);
    // A kernel may read back what it wrote, as `sort` does its indices.
    const bool is_alone = std::ranges::all_of(targets.first(i), [&](const kr_value& earlier) {
      return overlap_of(target, unbox<Tensor>(earlier)) == Overlap::none;
    });
    if (may_offer(target, op, args) && is_alone) {
      results.set(i, target);
    }
  }
  check(api().call(op.raw(), args.data(), args.size(), results.data()));
  return results;
}

void check_assignable(const Tensor& target, const Tensor& result) {
  if (!can_cast(result.dtype(), target.dtype())) {
    fail(ErrorKind::type, "the result is ", result.dtype(), ", which cannot be cast to the ",
         target.dtype(), " of the tensor to write");
  }
  if (result.device() != target.device()) {
    fail(ErrorKind::value, "the result is on ", result.device(), ", but the tensor to write is on ",
         target.device());
  }
}

void run_alias(const Call& call, Operator op) {
  check(api().call(op.raw(), call.args().data(), call.args().size(), call.slots().data()));
}

void run_inplace(const Call& call, Operator op) {
  const Tensor& self = call.arg<Tensor>(0);
  const Results results = call_offering(op, call.args(), call.args().first(1));
  const Tensor& result = results.tensor();
  if (result.is(self)) {
    return;
  }
  if (result.sizes() != self.sizes()) {
    fail(ErrorKind::value, "the result has sizes ", result.sizes(),
         ", so it cannot be written in place to ", self);
  }
  check_assignable(self, result);
  copy_(self, result);
}

void run_inplace_view(const Call& call, Operator op) {
  const Results view = op.call_boxed(call.args());
  call.arg<Tensor>(0).assign(view.tensor());
}

void run_copy(const Call& call, Operator op) {
  const Results views = op.call_boxed(call.args());
  if (views[0].kind == KR_KIND_TENSOR) {
    call.set_results(clone(views.tensor(), MemoryFormat::contiguous));
    return;
  }
  auto tensors = unbox<std::vector<Tensor>>(views[0]);
  for (Tensor& tensor : tensors) {
    tensor = clone(tensor, MemoryFormat::contiguous);
  }
  call.set_results(Value(TensorList(tensors)));
}

void write_out(const Tensor& out, const Tensor& result) {
  if (out.sizes() == result.sizes()) {
    copy_(out, result);
    return;
  }
  if (out.numel() != 0) {
    warn("an out= tensor with sizes ", out.sizes(), " was resized to ", result.sizes(),
         "; pass one with those sizes, or an empty one");
  }
  out.assign(result.to(out.dtype()));
}

// A factory's out= form has no options: they are those of the tensor to write.
Results call_factory(Operator op, List<kr_value> args, List<kr_value> outs) {
  const Tensor& out = unbox<Tensor>(outs[0]);
  std::vector<kr_value> all(args.begin(), args.end());
  all.insert(all.begin() + static_cast<int64_t>(first_option(op)),
             {box(out.dtype()), {}, box(out.device()), {}});
  return call_offering(op, all, outs);
}

// PyTorch would write over elements that it has yet to read, so it refuses these.
void check_apart(const Tensor& out, const Tensor& result, List<kr_value> args) {
  for (const kr_value& value : args) {
    for (const Tensor& item :
         value.kind == KR_KIND_TENSOR_LIST ? unbox<TensorList>(value) : TensorList()) {
      if (item && out.numel() > 0 && checked_overlap(out, item) == Overlap::same) {
        fail(ErrorKind::value, "the out= tensor ", out, " is also in the list of inputs");
      }
    }
    if (value.kind != KR_KIND_TENSOR || out.numel() == 0) {
      continue;
    }
    const Tensor& input = unbox<Tensor>(value);
    checked_overlap(out, input);
    if (out.sizes() != result.sizes() && out.raw()->storage == input.raw()->storage) {
      fail(ErrorKind::value, "the out= tensor ", out, " cannot be resized to ", result.sizes(),
           ", since it shares its storage with the argument ", input);
    }
  }
}

// These only pick or pair elements, and PyTorch does not convert them.
void check_exact_dtype(Operator op, const Tensor& out, const Tensor& result) {
  constexpr std::array<std::string_view, 7> picking = {
      "aten::gather",  "aten::index_select", "aten::amax", "aten::amin",
      "aten::aminmax", "aten::complex",      "aten::polar"};
  if (out.dtype() != result.dtype() && std::ranges::count(picking, op.name()) > 0) {
    fail(ErrorKind::type, "the out= tensor must be ", result.dtype(), ", got ", out);
  }
}

void run_out(const Call& call, Operator op) {
  const List<kr_value> outs = call.args().last(op.results().size());
  const List<kr_value> args = call.args().first(call.args().size() - outs.size());
  const bool is_factory = args.size() < op.arguments().size();
  const Results results = (is_factory ? call_factory : call_offering)(op, args, outs);
  for (size_t i = 0; i < outs.size(); ++i) {
    const Tensor& out = unbox<Tensor>(outs[i]);
    if (!out.is(results.tensor(i))) {
      check_assignable(out, results.tensor(i));
      check_exact_dtype(op, out, results.tensor(i));
      check_apart(out, results.tensor(i), args);
    }
  }
  for (size_t i = 0; i < outs.size(); ++i) {
    const Tensor& out = unbox<Tensor>(outs[i]);
    if (!out.is(results.tensor(i))) {
      write_out(out, results.tensor(i));
    }
  }
}

void run_list_out(const Call& call, Operator op) {
  const auto outs = unbox<TensorList>(call.args().back());
  const Results list = op.call_boxed(call.args().first(call.args().size() - 1));
  const auto results = unbox<TensorList>(list[0]);
  if (outs.size() != results.size()) {
    fail(ErrorKind::value, "expected ", results.size(), " tensors to write, got ", outs.size());
  }
  for (size_t i = 0; i < outs.size(); ++i) {
    check_writable(outs[i]);
    check_assignable(outs[i], results[i]);
  }
  for (size_t i = 0; i < outs.size(); ++i) {
    write_out(outs[i], results[i]);
  }
}

}  // namespace

kr_closure alias_form(std::string name) { return form_closure<run_alias>(std::move(name)); }
kr_closure inplace_form(std::string name) { return form_closure<run_inplace>(std::move(name)); }
kr_closure inplace_view_form(std::string name) {
  return form_closure<run_inplace_view>(std::move(name));
}
kr_closure copy_form(std::string name) { return form_closure<run_copy>(std::move(name)); }
kr_closure out_form(std::string name) { return form_closure<run_out>(std::move(name)); }
kr_closure list_out_form(std::string name) { return form_closure<run_list_out>(std::move(name)); }

Results forward(const Call& call, Operator op, List<kr_value> args) {
  Results results = call.take_slots();
  check(api().call(op.raw(), args.data(), args.size(), results.data()));
  return results;
}

}  // namespace keyrail::aten
