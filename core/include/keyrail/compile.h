/* The backend extension "compile", for a device that takes whole graphs.
 *
 * A backend's `extension` gives a kr_compiler for KR_COMPILE_EXTENSION. As a model loads, the
 * backend claims some of its nodes and compiles them. Each part then runs as one kernel, and the
 * other nodes as they would have: on kernels, by decomposition or through the fallback.
 *
 * A graph, and all that it points to, is borrowed until the function that was given it returns.
 * Models may load on several threads at once. Claim no node whose kind, dtypes or kinds of value
 * you do not know: a later version may show new ones. */
#ifndef KEYRAIL_COMPILE_H
#define KEYRAIL_COMPILE_H

#include <keyrail/keyrail.h>

#define KR_COMPILE_EXTENSION "compile"

/* `constant` holds it, and it never changes. */
#define KR_GRAPH_VALUE_CONSTANT (1U << 0)
/* A tensor whose `dtype`, `ndim` and `sizes` are set. */
#define KR_GRAPH_VALUE_SHAPED (1U << 1)

typedef struct kr_graph_value {
  uint32_t struct_size;
  uint32_t flags;
  /* Below the graph's `value_count`, and no other value's. */
  uint32_t id;
  kr_kind kind;
  const char* name; /* may be empty */
  kr_dtype dtype;
  uint32_t ndim;
  /* -1 for a size that may differ from run to run. */
  const int64_t* sizes;
  /* A tensor here is on the host, with any strides. Retain it to keep it. */
  kr_value constant;
} kr_graph_value;

typedef uint32_t kr_node_kind;
enum {
  KR_NODE_OTHER = 0, /* such as a branch, or arithmetic on sizes. It cannot be claimed. */
  KR_NODE_CALL = 1,  /* calls `op`, with an input for each argument in its schema */
  KR_NODE_LIST = 2,  /* gathers its inputs into one list */
  KR_NODE_UNPACK = 3 /* spreads one list over its outputs */
};

/* Its outputs follow from its inputs, and it changes nothing. A model's `relu_` is shown as `relu`
 * where nothing could tell the two apart. */
#define KR_NODE_CLAIMABLE (1U << 0)

typedef struct kr_graph_node {
  uint32_t struct_size;
  uint32_t flags;
  kr_node_kind kind;
  uint32_t reserved;
  const kr_operator* op; /* NULL but for a call */
  const kr_site* site;
  uint32_t input_count;
  /* For a call, one for each result, or 0 if they are dropped. */
  uint32_t output_count;
  const kr_graph_value* const* inputs;
  const kr_graph_value* const* outputs;
} kr_graph_node;

/* Nodes in the order that they run. A value is a constant, an input or one node's output. */
typedef struct kr_graph {
  uint32_t struct_size;
  /* Where it will run. Every device that the graph names means this one. */
  kr_device device;
  uint32_t value_count;
  uint32_t node_count;
  uint32_t input_count;
  uint32_t output_count;
  const kr_graph_node* const* nodes;
  const kr_graph_value* const* inputs;
  const kr_graph_value* const* outputs;
} kr_graph;

typedef struct kr_compiled {
  uint32_t struct_size;
  uint32_t reserved;
  /* A kernel, whose `args` are the part's inputs and whose `results` are empty slots for its
   * outputs; the call's `op` and `argument_count` are not the part's. Input tensors are strided, on
   * the call's device and not to be written. It stores new tensors, in any layout, orders its work
   * on the call's stream, may run on several threads at once, and may not decline. */
  kr_closure run;
  kr_deleter release; /* optional; gets `run.state`, once the model is gone */
} kr_compiled;

typedef struct kr_compiler {
  uint32_t struct_size;
  uint32_t reserved;
  void* state;
  /* Is shown a model's body, and that of each branch and loop. `labels` has a 0 for each node:
   * store another number to claim it. Claimed nodes that follow each other and share a label become
   * a part. The claim of a node without KR_NODE_CLAIMABLE is ignored. */
  kr_status (*claim)(void* state, const kr_graph* graph, uint32_t* labels);
  /* Compiles one part, or declines to leave its nodes as they are. A failure fails the load. `out`
   * arrives zeroed, with the host's `struct_size`: write only the fields that it has. */
  kr_status (*compile)(void* state, const kr_graph* part, kr_compiled* out);
} kr_compiler;

static_assert(offsetof(kr_graph_value, constant) == 40, "kr_graph_value.constant");
static_assert(offsetof(kr_graph_node, outputs) == 48, "kr_graph_node.outputs");
static_assert(offsetof(kr_graph, outputs) == 40, "kr_graph.outputs");
static_assert(offsetof(kr_compiled, release) == 24, "kr_compiled.release");
static_assert(offsetof(kr_compiler, compile) == 24, "kr_compiler.compile");

#endif
