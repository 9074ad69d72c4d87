#pragma once

#include "graph/graph.hpp"

#include <keyrail/compile.h>

namespace keyrail::model {

/// Makes what runs a part, and owns `compiled` even if it fails. The callback gives a tuple.
///
/// `written` has the part's nodes as the model wrote them, unresolved, with weights on the host.
/// They run in its place for a function mode, a subclass or names, and on any other device.
std::shared_ptr<const script::Callback> make_part(Graph written, const kr_compiled& compiled,
                                                  Device device);

}  // namespace keyrail::model
