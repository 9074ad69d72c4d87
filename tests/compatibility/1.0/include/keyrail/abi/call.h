/* The one calling convention of kernels, shape rules, decompositions, modes and subclasses. */
#ifndef KEYRAIL_ABI_CALL_H
#define KEYRAIL_ABI_CALL_H

#include <keyrail/abi/tensor.h>

typedef uint32_t kr_kind;
enum {
  KR_KIND_NONE = 0, /* so a zeroed value is None, and a zeroed result slot is empty */
  KR_KIND_BOOL = 1,
  KR_KIND_INT = 2, /* also Layout and MemoryFormat, numbered as in PyTorch */
  KR_KIND_FLOAT = 3,
  KR_KIND_DTYPE = 4,
  KR_KIND_DEVICE = 5,
  KR_KIND_TENSOR = 6,
  KR_KIND_STRING = 7,
  KR_KIND_INT_LIST = 8, /* also bool[] */
  KR_KIND_FLOAT_LIST = 9,
  KR_KIND_TENSOR_LIST = 10,
  KR_KIND_LIST = 11 /* any other list or tuple */
};

typedef uint64_t kr_kind_set;
#define KR_KIND_BIT(kind) (UINT64_C(1) << (kind))
/* Those of ABI 1.0. Later kinds stay below 64, and are copied and released as any owned value. */
#define KR_ALL_KINDS UINT64_C(0xfff)

/* A value is borrowed or owned. A borrowed one may point anywhere. An owned string or list comes
 * from kr_api.value_copy alone; an owned tensor holds one reference. */
typedef struct kr_value {
  kr_kind kind;
  /* Bytes in a string, items in a list. */
  uint32_t size;
  union {
    int64_t integer; /* KR_KIND_INT, KR_KIND_BOOL and KR_KIND_DTYPE */
    double real;
    kr_device device;
    kr_tensor* tensor;
    const char* string; /* need not end in NUL */
    const int64_t* ints;
    const double* reals;
    kr_tensor* const* tensors; /* NULL stands for None in a Tensor?[] */
    const struct kr_value* items;
  } as;
} kr_value;

#define KR_ARGUMENT_OPTIONAL (1U << 0)
#define KR_ARGUMENT_HAS_DEFAULT (1U << 1)
#define KR_ARGUMENT_KEYWORD_ONLY (1U << 2)
#define KR_ARGUMENT_ALIASED (1U << 3) /* Tensor(a) or Tensor(a!) */
#define KR_ARGUMENT_WRITTEN (1U << 4) /* Tensor(a!) */

/* An argument or a result in a schema. */
typedef struct kr_argument {
  uint32_t struct_size;
  uint32_t flags;
  const char* name; /* empty for an unnamed result */
  const char* type; /* as the schema spells it, without the alias mark */
  /* Those that a kernel may find here. */
  kr_kind_set kinds;
  kr_value default_value; /* borrowed */
} kr_argument;

/* One of the few that the others decompose into. */
#define KR_OP_PRIMITIVE (1U << 0)
/* Each element of the result depends only on the same element of the broadcast operands. */
#define KR_OP_POINTWISE (1U << 1)
/* A number given for a Tensor stays a number. Without this it becomes a 0-d host tensor. */
#define KR_OP_TAKES_NUMBERS (1U << 2)
/* The results depend on the data in more than their elements, so the kernel makes its own. */
#define KR_OP_DATA_DEPENDENT (1U << 3)
/* Two calls with equal arguments may give different results, or a call has an effect that its
 * schema does not show. Without this, a model may merge calls, drop them or make them early. */
#define KR_OP_RANDOM (1U << 4)

#define KR_MAX_ARGUMENTS 32
#define KR_MAX_RESULTS 16

/* A later version may add arguments with defaults at the end. When its plugin is replaced, an
 * operator stays as it is and can still be called. */
typedef struct kr_operator {
  uint32_t struct_size;
  uint32_t flags;
  const char* name; /* "namespace::name.overload", or with no dot for the default overload */
  const char* schema;
  const char* plugin;
  uint32_t argument_count;
  uint32_t result_count;
  const kr_argument* const* arguments;
  const kr_argument* const* results;
} kr_operator;

/* A backend's queue of work, owned by whoever created it. NULL is each device's default stream. */
typedef struct kr_stream_handle* kr_stream;

/* Where in a model a call was written. Either string may be empty, neither is NULL. */
typedef struct kr_site {
  uint32_t struct_size;
  uint32_t line; /* 0 when unknown */
  const char* file;
  const char* module_path;
} kr_site;

/* What happens when a device has no way to run an operator but the host has. */
typedef uint32_t kr_fallback;
enum { KR_FALLBACK_WARN = 0, KR_FALLBACK_ALLOW = 1, KR_FALLBACK_ERROR = 2 };

#define KR_MAX_SCOPE_BYTES 256

/* The settings under which a thread makes calls. Zeroes are the defaults. It belongs to whoever
 * swapped it in, with its stream and its site. To change one setting and keep those of later
 * versions, copy the `struct_size` bytes of the present scope: at most KR_MAX_SCOPE_BYTES. */
typedef struct kr_scope {
  uint32_t struct_size;
  /* The most threads that a kernel may use. 0 leaves it to the backend. */
  uint32_t threads;
  kr_fallback fallback;
  /* Work for this device goes on `stream`, and work for others on their default streams. */
  kr_device stream_device;
  kr_stream stream;
  const kr_site* site; /* NULL outside a model */
} kr_scope;

/* The context of one call. Only the core makes one, so pass on the pointer and never a copy. It is
 * valid on the calling thread, until the callee returns. */
typedef struct kr_call {
  uint32_t struct_size;
  /* The length of `args`. For a kernel, that of the schema that it was written for. */
  uint32_t argument_count;
  const kr_operator* op;
  /* That of the first tensor that is not on the host, else of a Device argument, else the host. */
  kr_device device;
  uint32_t reserved;
  kr_stream stream;
  const kr_scope* scope;
  /* What the kernel's `prepare` returned. Other threads may be using it too. */
  void* prepared;
} kr_call;

/* Note [Result slots]
 * `args` are borrowed, with defaults filled in. `results` has one owned slot for each result in
 * the schema. A slot arrives empty or holding a destination tensor. A destination is an offer: the
 * callee writes to it, or releases it and stores another value. So a caller who needs the result in
 * place checks what came back. A caller offers only a tensor that overlaps no argument, or, to a
 * pointwise operator, one that coincides with an argument.
 *
 * The kernel of an operator with a shape rule finds every slot holding a tensor of the right shape,
 * dtype and device; any other calls kr_api.storage_note_write before it takes an offer. A result
 * Tensor(a!) arrives holding its argument. Declining keeps the slots, and failing empties them. */
typedef kr_status (*kr_function)(void* state, const kr_call* call, const kr_value* args,
                                 kr_value* results);

/* A function with its state. `function` is NULL for none. The core never frees `state`, and may use
 * it for as long as the process lives, unless a deleter is given beside the closure. */
typedef struct kr_closure {
  kr_function function;
  void* state;
} kr_closure;

#endif
