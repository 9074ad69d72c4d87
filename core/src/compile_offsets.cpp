// Where the fields of the extension "compile" lie. A line here is never changed, only added.
#include <keyrail/compile.h>

#include <cstddef>

static_assert(offsetof(kr_graph_value, flags) == 4);
static_assert(offsetof(kr_graph_value, id) == 8);
static_assert(offsetof(kr_graph_value, kind) == 12);
static_assert(offsetof(kr_graph_value, name) == 16);
static_assert(offsetof(kr_graph_value, dtype) == 24);
static_assert(offsetof(kr_graph_value, ndim) == 28);
static_assert(offsetof(kr_graph_value, sizes) == 32);
static_assert(offsetof(kr_graph_value, constant) == 40);

static_assert(offsetof(kr_graph_node, flags) == 4);
static_assert(offsetof(kr_graph_node, kind) == 8);
static_assert(offsetof(kr_graph_node, op) == 16);
static_assert(offsetof(kr_graph_node, site) == 24);
static_assert(offsetof(kr_graph_node, input_count) == 32);
static_assert(offsetof(kr_graph_node, output_count) == 36);
static_assert(offsetof(kr_graph_node, inputs) == 40);
static_assert(offsetof(kr_graph_node, outputs) == 48);

static_assert(offsetof(kr_graph, device) == 4);
static_assert(offsetof(kr_graph, value_count) == 8);
static_assert(offsetof(kr_graph, node_count) == 12);
static_assert(offsetof(kr_graph, input_count) == 16);
static_assert(offsetof(kr_graph, output_count) == 20);
static_assert(offsetof(kr_graph, nodes) == 24);
static_assert(offsetof(kr_graph, inputs) == 32);
static_assert(offsetof(kr_graph, outputs) == 40);

static_assert(offsetof(kr_compiled, run) == 8);
static_assert(offsetof(kr_compiled, release) == 24);

static_assert(offsetof(kr_compiler, state) == 8);
static_assert(offsetof(kr_compiler, claim) == 16);
static_assert(offsetof(kr_compiler, compile) == 24);
