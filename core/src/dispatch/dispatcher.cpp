#include "dispatch/dispatcher.hpp"

#include "dispatch/arguments.hpp"
#include "dispatch/choice.hpp"
#include "dispatch/interposers.hpp"

namespace keyrail::core {
namespace {

[[gnu::noinline]] void call_with_defaults(const Operator& op, std::span<const kr_value> given,
                                          kr_value* results) {
  ArgumentArray args;
  fill_defaults(op, given, args);
  check(call(&op, args.data(), op.argument_count, results));
}

}  // namespace

kr_status call(const kr_operator* op, const kr_value* args, size_t count,
               kr_value* results) noexcept {
  if (op == nullptr || (args == nullptr && count > 0) ||
      (results == nullptr && op->result_count > 0)) [[unlikely]] {
    return fail(KR_ERROR_VALUE, "a call's operator, arguments or result slots are NULL");
  }
  try {
    const auto& called = static_cast<const Operator&>(*op);
    if (count != op->argument_count) {
      call_with_defaults(called, {args, count}, results);
      return KR_OK;
    }
    Frame frame(called, args, results);
    survey(frame);
    if ((frame.keys | this_thread.keys) != 0 || !frame.fits_schema) [[unlikely]] {
      interpose(frame);
      return KR_OK;
    }
    place(frame);
    if (const kr_closure* formula = choose(frame)) {
      run_formula(frame, *formula, keys_before_choice);
    } else {
      run_kernel(frame, *frame.kernel);
    }
    return KR_OK;
  } catch (...) {
    report_exception();
    return abandon(*op, results);
  }
}

kr_status abandon(const kr_operator& op, kr_value* results) noexcept {
  blame("", op.name);
  for (kr_value& slot : std::span(results, op.result_count)) {
    release_value(&slot);
  }
  return KR_FAILED;
}

}  // namespace keyrail::core
