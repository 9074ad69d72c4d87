#include "dispatch/overrides.hpp"

#include <deque>

#include "dispatch/dispatcher.hpp"
#include "dispatch/interposers.hpp"
#include "dispatch/modes.hpp"
#include "dispatch/subclasses.hpp"
#include "entry_points.hpp"
#include "loader/catalog.hpp"
#include "registry/lookup.hpp"
#include "tensor/metadata.hpp"
#include "value.hpp"

namespace keyrail::core {
namespace {

int is_derived(uint32_t type, uint32_t base) {
  return type == base || base == 0 ||
         (numbered_type(base) != nullptr && derives_from(numbered_type(type), numbered_type(base)));
}

// ---- Handles ----

kr_status as_subclass(const kr_tensor* tensor, uint32_t type, const kr_field* fields, size_t count,
                      kr_tensor** out) {
  return give(out, [&] {
    const uint32_t before = required(tensor, "the tensor")->type;
    const bool related = type != 0 && (is_derived(type, before) || is_derived(before, type));
    if (tensor->storage == nullptr && !related) {
      raise(KR_ERROR_TYPE, "a wrapper of type ", type_of(before).name,
            " has no storage to share with another type");
    }
    return retyped(*tensor, type, related ? tensor : nullptr, list_of(fields, count));
  });
}

kr_status wrap_like(const kr_tensor* tensor, const kr_tensor* like, const kr_field* fields,
                    size_t count, kr_tensor** out) {
  return give(out, [&] {
    const uint32_t type = required(like, "the tensor to be like")->type;
    return retyped(*required(tensor, "the tensor"), type, like, list_of(fields, count));
  });
}

// ---- The default handler ----

// The first argument whose type derives from all that have a handler, if there is one.
const kr_tensor* most_derived(std::span<const kr_value> args) {
  const kr_tensor* leading = nullptr;
  bool is_mixed = false;
  const auto for_each_typed = [&](auto visit) {
    for (const kr_value& value : args) {
      for_each_tensor(value, [&](const kr_tensor& tensor) {
        if ((tensor.keys & KR_KEY_OVERRIDE) != 0) {
          visit(tensor);
        }
      });
    }
  };
  for_each_typed([&](const kr_tensor& tensor) {
    if (leading == nullptr) {
      leading = &tensor;
    } else if (tensor.type != leading->type) {
      is_mixed = true;
      leading = is_derived(tensor.type, leading->type) ? &tensor : leading;
    }
  });
  bool covers_all = true;
  if (is_mixed) {
    for_each_typed(
        [&](const kr_tensor& tensor) { covers_all &= is_derived(leading->type, tensor.type); });
  }
  return covers_all ? leading : nullptr;
}

// A type that inherits a handler is asked before its base, so that handler serves on its behalf.
const kr_tensor* served_by(kr_closure handler, const kr_call& call, const kr_value* args) {
  const kr_tensor* leading = most_derived({args, call.argument_count});
  if (leading == nullptr) {
    return nullptr;
  }
  const kr_closure own = numbered_type(leading->type)->def.override;
  return own.function == handler.function && own.state == handler.state ? leading : nullptr;
}

const kr_tensor* leading_argument(uint32_t type, const kr_call* call, const kr_value* args) {
  const Type* found = numbered_type(type);
  return found != nullptr ? served_by(found->def.override, *call, args) : nullptr;
}

void wrap_tensor(kr_tensor*& tensor, const kr_tensor* like) {
  if (tensor != nullptr && tensor->storage != nullptr &&
      (like != nullptr ? like->storage != nullptr && !is_derived(tensor->type, like->type)
                       : tensor->type != 0)) {
    retype(tensor, like);
  }
}

// The values are owned, so their lists may be written.
void wrap_values(std::span<kr_value> values, const kr_tensor* like) {
  for (kr_value& value : values) {
    if (value.kind == KR_KIND_TENSOR) {
      wrap_tensor(value.as.tensor, like);
    } else if (value.kind == KR_KIND_TENSOR_LIST) {
      for (kr_tensor*& item : std::span(const_cast<kr_tensor**>(value.as.tensors), value.size)) {
        wrap_tensor(item, like);
      }
    } else if (value.kind == KR_KIND_LIST) {
      wrap_values({const_cast<kr_value*>(value.as.items), value.size}, like);
    }
  }
}

kr_status wrap_results(const kr_tensor* like, kr_value* results, size_t count) {
  return shielded([&] { wrap_values(list_of(results, count), like); });
}

kr_status serve(const kr_tensor* leading, const kr_call* call, const kr_value* args,
                kr_value* results) {
  if (leading == nullptr) {
    return KR_DECLINED;
  }
  const kr_status status = proceed(call, args, results);
  return status == KR_OK ? wrap_results(leading, results, call->op->result_count) : status;
}

kr_status default_override(void* state, const kr_call* call, const kr_value* args,
                           kr_value* results) {
  return serve(served_by({default_override, state}, *call, args), call, args, results);
}

// ---- Users' functions ----

int keys_meet_override(kr_key_set keys) {
  const ThreadState& thread = this_thread;
  // A fault in KEYRAIL_MODES is left for the call to report.
  if ((thread.keys & key_first_call) != 0 && shielded(enter_ambient_modes) != KR_OK) [[unlikely]] {
    return 1;
  }
  return ((keys | thread.keys) & ~(thread.excluded | thread.suspended) &
          (KR_KEY_FUNCTION_MODE | KR_KEY_OVERRIDE)) != 0;
}

kr_status define_function(const char* schema, kr_closure body, const kr_operator** out) {
  static auto* const functions = new std::deque<Operator>();
  return shielded([&] {
    required(out, "the out parameter");
    required(body.function, "a function's body");
    kr_operator_def def{};
    def.schema = required(schema, "a function's schema");
    def.decomposition = body;
    const std::string owner(parse_schema(schema).name_space());
    const RegistryLock lock;
    *out = &functions->emplace_back(def, owner);
  });
}

kr_status handle_override(const kr_operator* function, const kr_value* args, size_t count,
                          kr_value* results) {
  kr_key_set keys = 0;
  for (const kr_value& value : std::span(args, args != nullptr ? count : 0)) {
    for_each_tensor(value, [&](const kr_tensor& tensor) { keys |= tensor.keys; });
  }
  if (function != nullptr && !keys_meet_override(keys)) {
    fail(KR_ERROR_TYPE, "no function mode is active, and no argument overrides the call");
    blame("", function->name);
    return KR_FAILED;
  }
  return call(function, args, count, results);
}

std::vector<const Operator*> all_operators() {
  const RegistryLock lock;
  std::vector<const Operator*> all;
  for (const std::string& name_space : catalog().provided(KR_PROVIDES_OPERATORS)) {
    try {
      const std::vector<const Operator*> operators = operators_in(name_space);
      all.insert(all.end(), operators.begin(), operators.end());
    } catch (const Failure&) {
      // Its plugin stays listed with the cause, and none of its operators can be called.
    }
  }
  return all;
}

}  // namespace

constinit const kr_subclass_api subclass_api{
    .struct_size = sizeof(kr_subclass_api),
    .reserved = 0,
    .derives_from = is_derived,
    .metadata =
        [](const kr_tensor* tensor, const kr_field** out) {
          const Fields fields = metadata_of(*tensor);
          *out = fields.data();
          return fields.size();
        },
    .as_subclass = as_subclass,
    .wrap_like = wrap_like,
    .make_wrapper =
        [](const kr_tensor_desc* desc, const kr_field* fields, size_t count, kr_tensor** out) {
          return give(out, [&] { return make_wrapper(given_whole(desc), list_of(fields, count)); });
        },
    .default_override = default_override,
    .run_default_override =
        [](uint32_t type, const kr_call* call, const kr_value* args, kr_value* results) {
          return shielded([&] {
            const auto all = list_of(args, given(call).argument_count);
            return serve(leading_argument(type, call, all.data()), call, args, results);
          });
        },
    .leading_argument = leading_argument,
    .wrap_results = wrap_results,
    .keys_meet_override = keys_meet_override,
    .define_function = define_function,
    .handle_override = handle_override,
    .overridable_functions =
        [](kr_operator_visitor visit, void* user) {
          return shielded([&] {
            required(visit, "the visitor");
            for (const Operator* op : all_operators()) {
              visit(user, op);
            }
          });
        },
};

}  // namespace keyrail::core
