// A call, as the one who serves it sees it.
#pragma once

#include <keyrail/operator.hpp>

namespace keyrail {

/// It borrows everything from the core: neither it nor what it lends may be kept once the function
/// that was given it returns. Other threads may read it until then, but only the one that it came
/// on may pass it on or touch its slots.
class Call {
 public:
  Call(const kr_call* raw, const kr_value* args, kr_value* slots)
      : raw_(raw), args_(args), slots_(slots) {}

  const kr_call* raw() const { return raw_; }
  Operator op() const { return Operator(raw_->op); }
  Device device() const { return raw_->device; }
  kr_stream stream() const { return raw_->stream; }
  const kr_scope& scope() const { return *raw_->scope; }
  /// NULL outside a model.
  const kr_site* site() const { return raw_->scope->site; }

  std::span<const kr_value> args() const { return {args_, raw_->argument_count}; }
  /// `i` must be below `args().size()`.
  template <class T>
  decltype(auto) arg(size_t i) const {
    return unbox<T>(args_[i]);
  }

  /// See Note [Result slots].
  std::span<kr_value> slots() const { return {slots_, raw_->op->result_count}; }
  /// Empties the slots, and gives what they held.
  Results take_slots() const { return Results(slots()); }
  void set_results(Results&& results) const {
    if (results.size() != raw_->op->result_count) [[unlikely]] {
      detail::wrong_result_count(*raw_->op, results.size());
    }
    results.move_to(slots_);
  }

  /// For a kernel: what its `prepare` returned, which other threads may be reading too.
  template <class T>
  const T& prepared() const {
    return *static_cast<const T*>(raw_->prepared);
  }

  /// For a mode, key or subclass: passes the call on.
  Results proceed() const {
    check(api().proceed(raw_, args_, slots_));
    return take_slots();
  }
  /// The same, with a full set of other arguments.
  Results proceed(std::span<const kr_value> args) const {
    if (args.size() != raw_->argument_count) [[unlikely]] {
      fail(ErrorKind::type, "expected ", raw_->argument_count, " arguments, got ", args.size());
    }
    check(api().proceed(raw_, args.data(), slots_));
    return take_slots();
  }
  /// Runs the operator's decomposition, if it has one, with the caller still active.
  std::optional<Results> decompose() const {
    const kr_status status = api().decompose(raw_, args_, slots_);
    check(status);
    return status == KR_OK ? std::optional(take_slots()) : std::nullopt;
  }

  /// Hands the call to the next candidate: `return call.decline();`. For handlers and shape rules.
  Results decline() {
    declined_ = true;
    return Results();
  }
  /// What to return to the core, for a function that is written to the C convention.
  kr_status status() const { return declined_ ? KR_DECLINED : KR_OK; }

 private:
  const kr_call* raw_;
  const kr_value* args_;
  kr_value* slots_;
  bool declined_ = false;
};

/// A shape rule's first parameter. The rule adds each result in order, but none that the schema
/// marks as written, or declines to have the operator's adapter run.
class Shapes : public Call {
 public:
  using Call::Call;

  /// A contiguous result.
  void add(IntList sizes, DType dtype) { declare(sizes, nullptr, dtype, 0); }
  /// A result with these strides. `flags` are KR_RESULT_ bits.
  void add(IntList sizes, IntList strides, DType dtype, uint32_t flags = 0) {
    declare(sizes, detail::matching_strides(sizes, strides), dtype, flags);
  }
  /// A result that is contiguous, unless the caller offers a destination with other strides.
  void add_any_strides(IntList sizes, DType dtype) {
    declare(sizes, nullptr, dtype, KR_RESULT_ANY_STRIDES);
  }

 private:
  void declare(IntList sizes, const int64_t* strides, DType dtype, uint32_t flags) {
    if (next_ == slots().size()) [[unlikely]] {
      detail::wrong_result_count(*raw()->op, next_ + 1);
    }
    const kr_tensor_desc desc = detail::describe(sizes, strides, dtype, raw()->device);
    check(api().declare_result(raw(), &slots()[next_++], &desc, flags));
  }

  size_t next_ = 0;
};

}  // namespace keyrail
