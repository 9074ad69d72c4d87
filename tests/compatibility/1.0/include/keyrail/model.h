/* Loads and runs models: the C API of libkeyrail_model. Errors, sized structs and ownership follow
 * <keyrail/keyrail.h>: after KR_FAILED, kr_get_api()->last_error() says why. A function that
 * returns a status fails for a NULL that it needs. Flags and fields that the library does not know
 * are ignored. The structs that it gives out are read-only, and reached only through pointers.
 *
 * Note [Sharing a model]
 * Threads may call any of these on one model at once, except where a comment says otherwise. Work
 * that writes to the model's state has it to itself, and the rest waits. Nothing may be using a
 * model, its methods or its prepared methods when it is released.
 *
 * Note [Slots]
 * A method takes and gives flat arrays of values. Its tuples, lists and dicts are flattened depth
 * first, keyword arguments last, and each leaf is a slot. A kr_structure tells how they nest.
 *
 * Note [Trees]
 * In a script only tuples have a shape that is known before the call. Any other parameter or result
 * is one slot, whatever it holds: there a list, a tuple or an object is a value of a list kind, and
 * a dict is a KR_KIND_LIST of (key, value) pairs. kr_method_call takes and gives a kr_tree instead,
 * which describes itself, so that it serves every method of every model with nothing lost. */
#ifndef KEYRAIL_MODEL_H
#define KEYRAIL_MODEL_H

#include <keyrail/keyrail.h>

typedef struct kr_model kr_model;

typedef uint32_t kr_model_stage;
enum {
  KR_STAGE_LOAD = 0, /* counts the bytes of weights placed on the device */
  KR_STAGE_RUN = 1   /* counts the nodes done; a branch, a loop or a script is one node */
};

/* Called on the thread that loads or runs, and ends with `done == total`. To stop the work, return
 * a failure through kr_api.fail. Runs that overlap call it at once. Of the functions here, it may
 * call only kr_model_cancel on its own model. It should ignore a stage that it does not know. */
typedef kr_status (*kr_model_progress)(void* user, kr_model_stage stage, uint64_t done,
                                       uint64_t total);

/* Loads a model that has unsupported operators. Each fails when it is reached. */
#define KR_MODEL_ALLOW_UNSUPPORTED (1U << 0)
/* Calls each operator as the model wrote it, with no passes, no plans and no arena. */
#define KR_MODEL_NO_OPTIMIZE (1U << 1)

/* Zeroes are the defaults. It and its strings are borrowed for the length of the load. */
typedef struct kr_model_options {
  uint32_t struct_size;
  uint32_t flags;
  /* Where the weights go and the model runs. NULL for the host. */
  const char* device;
  /* These two replace the calling thread's kr_scope settings during a run, unless they are zero.
   * Under KR_FALLBACK_ERROR the load refuses an operator that the device can serve only through the
   * fallback. One that needs it for some dtypes or for a part of its decomposition may fail later,
   * when it is reached. */
  uint32_t threads;
  kr_fallback fallback;
  /* Optional. Both must stay valid until the model and all its clones are released. */
  kr_model_progress progress;
  void* progress_user;
  /* Optional. The name of a wrapper type, whose operator TYPE::wrap is applied to each matrix of
   * floats that a product or an embedding reads and that nothing writes. */
  const char* wrap_weights;
} kr_model_options;

#define KR_DYNAMIC_SIZE (-1)

/* The model was built for one value here: `fixed_value`. A caller may pass None in its place. */
#define KR_SLOT_FIXED (1U << 0)
/* The model writes to this input. */
#define KR_SLOT_WRITTEN (1U << 1)
/* None is a value here, as well as those of `kind`. */
#define KR_SLOT_OPTIONAL (1U << 2)
/* Its parameter has a default, whose part here is `fixed_value`. A caller may leave it out. */
#define KR_SLOT_HAS_DEFAULT (1U << 3)
/* The tensor may have any dtype and rank: `dtype`, `ndim` and `sizes` say nothing. */
#define KR_SLOT_ANY_TENSOR (1U << 4)
/* A container, an object or a union, whose shape only the call shows. See Note [Trees]. */
#define KR_SLOT_NESTED (1U << 5)

/* One input or output. See Note [Slots]. */
typedef struct kr_slot {
  uint32_t struct_size;
  uint32_t flags;
  /* The way to it in Python: "x", "pair[1][0]", "table['b']", "output['rest'][0]". */
  const char* path;
  /* The parameter's name or the dict key that ends the path. Empty where an index ends it. */
  const char* key;
  /* For people: "float32[s0, 3]", "int". */
  const char* type;
  kr_kind kind;
  /* These three are set for a KR_KIND_TENSOR. A size may be KR_DYNAMIC_SIZE. */
  kr_dtype dtype;
  uint64_t ndim;
  const int64_t* sizes;
  kr_value fixed_value;
} kr_slot;

typedef uint32_t kr_structure_kind;
enum {
  KR_STRUCTURE_LEAF = 0,
  KR_STRUCTURE_TUPLE = 1,
  KR_STRUCTURE_LIST = 2,
  KR_STRUCTURE_DICT = 3,
  /* Only in a tree: an instance of a script's class, with a child for each attribute. A member of
   * an enum has two, "name" and "value". */
  KR_STRUCTURE_OBJECT = 4
};

/* How slots nest. */
typedef struct kr_structure {
  uint32_t struct_size;
  kr_structure_kind kind;
  /* Its dict key, field name or parameter name in its parent. May be empty. */
  const char* key;
  /* The slots within it. A leaf has one. */
  uint32_t first_slot;
  uint32_t slot_count;
  uint64_t child_count;
  const struct kr_structure* const* children;
} kr_structure;

/* A value that nests as in Python. It lies in arrays, so like kr_value it never grows. Zeroed,
 * it is None. One that the library gives owns its children, keys and values: only kr_tree_release
 * on the root frees them. One that the caller builds is the caller's throughout. */
typedef struct kr_tree {
  kr_structure_kind kind;
  uint32_t child_count;
  const struct kr_tree* children;
  /* Its dict key, field name or parameter name in its parent, or None. */
  kr_value key;
  /* A leaf's value. For a script's named tuple or object: the qualified name of its class. */
  kr_value value;
} kr_tree;

/* A function of a model. It and all that it points to live as long as the model. */
typedef struct kr_method {
  uint32_t struct_size;
  uint32_t reserved;
  const char* name;
  uint32_t input_count;
  uint32_t output_count;
  const kr_slot* const* inputs;
  const kr_slot* const* outputs;
  /* A tuple with one child for each parameter. */
  const kr_structure* parameters;
  const kr_structure* result;
} kr_method;

typedef uint32_t kr_graph_format;
enum { KR_GRAPH_TEXT = 0, KR_GRAPH_JSON = 1 };

/* `options` may be NULL. `out` is owned, and NULL after a failure. The file is mapped: it may be
 * removed or renamed over, but not written to while the model or a tensor from it lives. */
KR_EXPORT kr_status kr_model_load(const char* path, const kr_model_options* options,
                                  kr_model** out);
/* Writes a script, with its present state, as one safetensors file that kr_model_load reads. The
 * file is replaced atomically. */
KR_EXPORT kr_status kr_model_save(const kr_model* model, const char* path);
/* Takes NULL. Tensors that came from the model stay valid. */
KR_EXPORT void kr_model_release(kr_model* model);
/* A model with the same options and weights, and with its own copy of the present state. Either may
 * be released first. Runs of different models never wait for each other. */
KR_EXPORT kr_status kr_model_clone(const kr_model* model, kr_model** out);
/* Makes the runs of this model that have begun fail, before their next operator or soon in a loop.
 * Later runs go ahead, on the state that those left. Any thread or a signal handler may call it.
 * Takes NULL. */
KR_EXPORT void kr_model_cancel(kr_model* model);

/* `model` must not be NULL. */
KR_EXPORT kr_device kr_model_device(const kr_model* model);
KR_EXPORT kr_status kr_model_list_methods(const kr_model* model, kr_text_visitor visit, void* user);
/* A NULL `name` finds "forward". An archive's other methods are compiled here, on first use, as are
 * those of its submodules: "encoder.forward". `out` is borrowed from the model. */
KR_EXPORT kr_status kr_model_find_method(kr_model* model, const char* name, const kr_method** out);

/* The files that were saved with the model as `extra_files`. `out` gets an owned KR_KIND_STRING,
 * which may hold any bytes. */
KR_EXPORT kr_status kr_model_list_extra_files(const kr_model* model, kr_text_visitor visit,
                                              void* user);
KR_EXPORT kr_status kr_model_extra_file(const kr_model* model, const char* name, kr_value* out);

/* An attribute of a script's module, by a path such as "encoder.0.weight". `out` is owned, and its
 * tensors are the model's own. A new `value` is borrowed, and must have the attribute's type. */
KR_EXPORT kr_status kr_model_attribute(const kr_model* model, const char* path, kr_tree* out);
KR_EXPORT kr_status kr_model_set_attribute(kr_model* model, const char* path, const kr_tree* value);

/* `inputs` are borrowed, and tensors on other devices are moved. Inputs at the end that are fixed
 * or have defaults may be left out. `outputs` has room for `method->output_count` owned values, all
 * None after a failure. On an asynchronous device the work may still be queued. Threads may share a
 * model: if it writes to its own state, their runs take turns. */
KR_EXPORT kr_status kr_method_run(const kr_method* method, const kr_value* inputs, size_t count,
                                  kr_value* outputs);
/* The same with trees. `arguments` is borrowed: a tuple with a child for each argument, where those
 * with a key go by name, or else a leaf with a KR_KIND_LIST of the inputs that kr_method_run takes.
 * `result` is owned, and None after a failure. */
KR_EXPORT kr_status kr_method_call(const kr_method* method, const kr_tree* arguments,
                                   kr_tree* result);
/* Frees all within a tree that this library gave, and leaves it None. */
KR_EXPORT void kr_tree_release(kr_tree* tree);
/* The inputs that were saved with the model, on the host, as `method->input_count` owned values.
 * Fails with KR_ERROR_NOT_FOUND if there are none. */
KR_EXPORT kr_status kr_method_sample_inputs(const kr_method* method, kr_value* out);
/* Calls `visit` once, with the whole text. */
KR_EXPORT kr_status kr_method_graph(const kr_method* method, kr_graph_format format,
                                    kr_text_visitor visit, void* user);
/* The same for what runs on inputs like these, in the model's present state. Of a tensor only the
 * dtype, sizes and strides matter. Fails with the reason if the method runs as it was written. */
KR_EXPORT kr_status kr_method_optimized_graph(const kr_method* method, const kr_value* inputs,
                                              size_t count, kr_graph_format format,
                                              kr_text_visitor visit, void* user);

/* A method that is ready for inputs of one shape, for a loop that may never stall. It must not
 * outlive its model. It owns all that it points to. */
typedef struct kr_prepared_method {
  uint32_t struct_size;
  uint32_t output_count;
  /* One for each tensor in the result, depth first. Each is contiguous and on the host. */
  const kr_tensor_desc* const* outputs;
} kr_prepared_method;

/* `inputs` are as for kr_method_run. Of a tensor only the dtype and sizes matter, so it may be on
 * the meta device. The model's state stays as it is. Fails, naming the node, if a run would have to
 * allocate, lock, load or log. `out` is owned, and NULL after a failure. */
KR_EXPORT kr_status kr_method_prepare(const kr_method* method, const kr_value* inputs, size_t count,
                                      kr_prepared_method** out);
/* Runs on the calling thread alone, and does none of those four things unless it fails or a mode is
 * on. Tensors are plain, contiguous and on the host, and an output may be an input. Other inputs
 * must have the values that were prepared. While it runs, nothing else may use this handle, nor the
 * model if that has state. */
KR_EXPORT kr_status kr_prepared_method_run_into(kr_prepared_method* prepared,
                                                const kr_value* inputs, size_t input_count,
                                                kr_tensor* const* outputs, size_t output_count);
/* Takes NULL. */
KR_EXPORT void kr_prepared_method_release(kr_prepared_method* prepared);

/* Where the fields lie. A line here is never changed, only added. */
static_assert(offsetof(kr_model_options, flags) == 4, "kr_model_options.flags");
static_assert(offsetof(kr_model_options, device) == 8, "kr_model_options.device");
static_assert(offsetof(kr_model_options, threads) == 16, "kr_model_options.threads");
static_assert(offsetof(kr_model_options, fallback) == 20, "kr_model_options.fallback");
static_assert(offsetof(kr_model_options, progress) == 24, "kr_model_options.progress");
static_assert(offsetof(kr_model_options, progress_user) == 32, "kr_model_options.progress_user");
static_assert(offsetof(kr_model_options, wrap_weights) == 40, "kr_model_options.wrap_weights");

static_assert(offsetof(kr_slot, flags) == 4, "kr_slot.flags");
static_assert(offsetof(kr_slot, path) == 8, "kr_slot.path");
static_assert(offsetof(kr_slot, key) == 16, "kr_slot.key");
static_assert(offsetof(kr_slot, type) == 24, "kr_slot.type");
static_assert(offsetof(kr_slot, kind) == 32, "kr_slot.kind");
static_assert(offsetof(kr_slot, dtype) == 36, "kr_slot.dtype");
static_assert(offsetof(kr_slot, ndim) == 40, "kr_slot.ndim");
static_assert(offsetof(kr_slot, sizes) == 48, "kr_slot.sizes");
static_assert(offsetof(kr_slot, fixed_value) == 56, "kr_slot.fixed_value");

static_assert(offsetof(kr_structure, kind) == 4, "kr_structure.kind");
static_assert(offsetof(kr_structure, key) == 8, "kr_structure.key");
static_assert(offsetof(kr_structure, first_slot) == 16, "kr_structure.first_slot");
static_assert(offsetof(kr_structure, slot_count) == 20, "kr_structure.slot_count");
static_assert(offsetof(kr_structure, child_count) == 24, "kr_structure.child_count");
static_assert(offsetof(kr_structure, children) == 32, "kr_structure.children");

static_assert(offsetof(kr_tree, child_count) == 4, "kr_tree.child_count");
static_assert(offsetof(kr_tree, children) == 8, "kr_tree.children");
static_assert(offsetof(kr_tree, key) == 16, "kr_tree.key");
static_assert(offsetof(kr_tree, value) == 32, "kr_tree.value");
static_assert(sizeof(kr_tree) == 48, "trees lie in arrays");

static_assert(offsetof(kr_method, name) == 8, "kr_method.name");
static_assert(offsetof(kr_method, input_count) == 16, "kr_method.input_count");
static_assert(offsetof(kr_method, output_count) == 20, "kr_method.output_count");
static_assert(offsetof(kr_method, inputs) == 24, "kr_method.inputs");
static_assert(offsetof(kr_method, outputs) == 32, "kr_method.outputs");
static_assert(offsetof(kr_method, parameters) == 40, "kr_method.parameters");
static_assert(offsetof(kr_method, result) == 48, "kr_method.result");

static_assert(offsetof(kr_prepared_method, output_count) == 4, "kr_prepared_method.output_count");
static_assert(offsetof(kr_prepared_method, outputs) == 8, "kr_prepared_method.outputs");

#endif
