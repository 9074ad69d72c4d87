/* Loads and runs models: the C API of libkeyrail_model. Errors, sized structs and ownership follow
 * <keyrail/keyrail.h>: after KR_FAILED, kr_get_api()->last_error() says why.
 *
 * Note [Slots]
 * A method takes and gives flat arrays of values. Its tuples, lists and dicts are flattened depth
 * first, keyword arguments last, and each leaf is a slot. A kr_structure tells how they nest.
 *
 * Note [Trees]
 * In a script only tuples have a shape that is known before the call. Any other parameter or result
 * is one slot, whatever it holds: there a list, a tuple or an object is a value of a list kind, and
 * a dict is a KR_LIST of (key, value) pairs. kr_method_call takes and gives a kr_tree instead,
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
 * a failure through kr_api.fail. */
typedef kr_status (*kr_model_progress)(void* user, kr_model_stage stage, uint64_t done,
                                       uint64_t total);

/* Loads a model that has unsupported operators. Each fails when it is reached. */
#define KR_MODEL_ALLOW_UNSUPPORTED (1U << 0)
/* Calls each operator as the model wrote it, with no passes, no plans and no arena. */
#define KR_MODEL_NO_OPTIMIZE (1U << 1)

/* Zeroes are the defaults. */
typedef struct kr_model_options {
  uint32_t struct_size;
  uint32_t flags;
  /* Where the weights go and the model runs. NULL for the host. */
  const char* device;
  /* These two replace the calling thread's kr_scope settings during a run, unless they are zero. */
  uint32_t threads;
  kr_fallback fallback;
  /* Optional. The model keeps both. */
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
  /* These three are set for a KR_TENSOR. A size may be KR_DYNAMIC_SIZE. */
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

/* A value that nests as in Python. Like kr_value it never grows, and zeroed it is None. */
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

/* `options` may be NULL. The file is mapped, so it must not change while the model lives. */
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
 * Later runs go ahead, on the state that those left. Any thread or a signal handler may call it. */
KR_EXPORT void kr_model_cancel(kr_model* model);

KR_EXPORT kr_device kr_model_device(const kr_model* model);
KR_EXPORT kr_status kr_model_list_methods(const kr_model* model, kr_text_visitor visit, void* user);
/* A NULL `name` finds "forward". An archive's other methods are compiled here, on first use, as are
 * those of its submodules: "encoder.forward". */
KR_EXPORT kr_status kr_model_find_method(kr_model* model, const char* name, const kr_method** out);

/* The files that were saved with the model as `extra_files`. `out` gets an owned KR_STRING, which
 * may hold any bytes. */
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
 * with a key go by name, or else a leaf with a KR_LIST of the inputs that kr_method_run takes.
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
 * outlive its model. */
typedef struct kr_prepared_method {
  uint32_t struct_size;
  uint32_t output_count;
  /* One for each tensor in the result, depth first. Each is contiguous and on the host. */
  const kr_tensor_desc* const* outputs;
} kr_prepared_method;

/* `inputs` are as for kr_method_run. Of a tensor only the dtype and sizes matter, so it may be on
 * the meta device. The model's state stays as it is. Fails, naming the node, if a run would have to
 * allocate, lock, load or log. */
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

#endif
