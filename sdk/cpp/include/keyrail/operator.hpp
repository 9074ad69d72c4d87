#pragma once

#include <keyrail/value.hpp>

#include <array>
#include <string_view>
#include <tuple>

namespace keyrail {

/// The owned results of one call. Positions are not checked.
class Results {
 public:
  /// That many empty slots.
  explicit Results(size_t count = 0) : size_(count) {
    if (count > KR_MAX_RESULTS) [[unlikely]] {
      fail(ErrorKind::value, "a call has at most ", KR_MAX_RESULTS, " results, not ", count);
    }
    for (size_t i = 0; i < count; ++i) {
      slots_[i] = {};
    }
  }
  Results(Value only) : Results(1) { slots_[0] = only.release(); }
  Results(Tensor only) : Results(Value(std::move(only))) {}
  Results(Results&& other) noexcept : Results(std::span(other.slots_, other.size_)) {}
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;
  Results& operator=(Results&&) = delete;
  ~Results() {
    for (size_t i = 0; i < size_; ++i) {
      release(slots_[i]);
    }
  }

  size_t size() const { return size_; }
  kr_value* data() { return slots_; }
  const kr_value* begin() const { return slots_; }
  const kr_value* end() const { return slots_ + size_; }
  const kr_value& operator[](size_t i) const { return slots_[i]; }
  const Tensor& tensor(size_t i = 0) const { return unbox<Tensor>(slots_[i]); }
  /// Leaves that slot empty.
  Value take(size_t i) { return Value::take(slots_[i]); }
  void set(size_t i, Value value) { store(slots_[i], std::move(value)); }

 private:
  friend class Call;

  // Nearly every call has one result, which these two move with no loop.
  explicit Results(std::span<kr_value> taken) : size_(taken.size()) {
    if (size_ == 1) [[likely]] {
      move(taken[0], slots_[0]);
    } else {
      take_several(taken.data());
    }
  }
  void move_to(kr_value* slots) {
    if (size_ == 1) [[likely]] {
      release(slots[0]);
      move(slots_[0], slots[0]);
    } else {
      move_several_to(slots);
    }
    size_ = 0;
  }
  void take_several(kr_value* slots);
  void move_several_to(kr_value* slots);
  // Field by field: copying a whole value just after its fields were stored stalls the processor.
  static void move(kr_value& source, kr_value& target) {
    target.kind = std::exchange(source.kind, KR_KIND_NONE);
    target.as = source.as;
    target.size = source.size;
  }
  static void release(kr_value& slot) {
    if (slot.kind >= KR_KIND_TENSOR) {
      api().value_release(&slot);
    }
  }

  size_t size_;
  kr_value slots_[KR_MAX_RESULTS];
};

namespace detail {

template <class T>
struct Returned {
  static constexpr size_t count = 1;

  static T take(kr_value* slots) {
    Value value = Value::take(*slots);
    if constexpr (std::same_as<T, Value>) {
      return value;
    } else {
      return value.as<T>();
    }
  }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a Value is moved, though a list is copied
  static void put(kr_value* slots, T result) { store(*slots, Value(std::move(result))); }
};

// Field by field, as in `Results::move`.
template <>
struct Returned<Tensor> {
  static constexpr size_t count = 1;

  static Tensor take(kr_value* slot) {
    if (slot->kind != KR_KIND_TENSOR) [[unlikely]] {
      const Value other = Value::take(*slot);
      return other.as<Tensor>();
    }
    slot->kind = KR_KIND_NONE;
    return Tensor::adopt(slot->as.tensor);
  }
  static void put(kr_value* slot, Tensor result) {
    if (slot->kind != KR_KIND_NONE) [[unlikely]] {
      api().value_release(slot);
    }
    slot->kind = result ? KR_KIND_TENSOR : KR_KIND_NONE;
    slot->as.tensor = result.release();
  }
};

template <>
struct Returned<void> {
  static constexpr size_t count = 0;
  static void take(kr_value* /*slots*/) {}
};

template <class... T>
struct Returned<std::tuple<T...>> {
  static constexpr size_t count = sizeof...(T);

  static std::tuple<T...> take(kr_value* slots) {
    return take(slots, std::index_sequence_for<T...>{});
  }
  template <size_t... i>
  static std::tuple<T...> take(kr_value* slots, std::index_sequence<i...> /*indices*/) {
    return {Returned<T>::take(slots + i)...};
  }
  static void put(kr_value* slots, std::tuple<T...> results) {
    std::apply([&](T&... result) { (Returned<T>::put(slots++, std::move(result)), ...); }, results);
  }
};

[[noreturn]] void wrong_result_count(const kr_operator& op, size_t count);

}  // namespace detail

/// A registered operator. Finding one takes a lock, so keep it: it is valid for the whole process,
/// as is all that it lends.
class Operator {
 public:
  /// "aten::add.Tensor". Loads the plugin for its namespace.
  explicit Operator(const std::string& name) { check(api().find_operator(name.c_str(), &raw_)); }
  explicit Operator(const kr_operator* raw) : raw_(raw) {}

  const kr_operator* raw() const { return raw_; }
  std::string_view name() const { return raw_->name; }
  std::string_view schema() const { return raw_->schema; }
  /// `flag` is a KR_OP_ bit.
  bool is(uint32_t flag) const { return (raw_->flags & flag) != 0; }
  std::span<const kr_argument* const> arguments() const {
    return {raw_->arguments, raw_->argument_count};
  }
  std::span<const kr_argument* const> results() const {
    return {raw_->results, raw_->result_count};
  }

  /// Calls it with arguments in the schema's order. `Result` is void, one type or a tuple.
  template <class Result = Tensor, class... Args>
  Result call(const Args&... args) const {
    using Returned = detail::Returned<Result>;
    if (raw_->result_count != Returned::count) [[unlikely]] {
      detail::wrong_result_count(*raw_, Returned::count);
    }
    const std::array<kr_value, sizeof...(Args)> boxed{box(args)...};
    std::array<kr_value, Returned::count> slots{};
    check(api().call(raw_, boxed.data(), boxed.size(), slots.data()));
    return Returned::take(slots.data());
  }

  /// `destination`, if any, is offered for the first result: see Note [Result slots].
  Results call_boxed(std::span<const kr_value> args, Tensor destination = {}) const {
    Results results(raw_->result_count);
    if (destination && results.size() > 0) {
      results.set(0, std::move(destination));
    }
    check(api().call(raw_, args.data(), args.size(), results.data()));
    return results;
  }

  friend bool operator==(Operator left, Operator right) = default;

 private:
  const kr_operator* raw_ = nullptr;
};

}  // namespace keyrail
