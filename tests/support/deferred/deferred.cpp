#include "deferred.hpp"

KEYRAIL_PLUGIN(plugin) { plugin.add_backend("deferred", std::make_unique<Deferred>()); }
