#include "registry/publish.hpp"

#include <algorithm>
#include <unordered_map>

#include "loader/ranking.hpp"
#include "registry/lookup.hpp"

namespace keyrail::core {
namespace {

std::atomic<uint64_t> current_generation = 0;

template <class Table>
const Table* keep(Table table) {
  static auto* const kept = new std::deque<Table>();
  return &kept->emplace_back(std::move(table));
}

bool has_started(const Plugin* plugin) { return plugin->state == Plugin::State::started; }

// The backends that a plugin's kernel serves. A plugin's kernels for its own device serve that one
// alone, and go on doing so after it is unloaded, for the sake of the tensors that are left.
std::vector<uint16_t> served_backends(const Plugin& plugin, const Kernel& kernel, bool serves,
                                      std::span<Plugin* const> ranked) {
  if (const Backend* own = find_named(plugin.contribution->backends, kernel.device)) {
    return {own->number};
  }
  std::vector<uint16_t> numbers;
  for (const Plugin* other : ranked) {
    if (serves && has_started(other)) {
      if (const Backend* backend = find_named(other->contribution->backends, kernel.device)) {
        numbers.push_back(backend->number);
      }
    }
  }
  return numbers;
}

// Backend 0 stands for a call that must take the whole path, so it has none.
std::vector<const Kernel*> shortcuts_of(const Operator& op, const Routes& routes) {
  std::vector<const Kernel*> shortcuts(std::max<size_t>(routes.by_backend.size(), 1) + 1);
  for (size_t number = 1; op.written == 0 && number < shortcuts.size(); ++number) {
    const Kernels kernels = routes.of({static_cast<uint16_t>(number), 0});
    if (!kernels.empty() && kernels[0]->def.prepare == nullptr &&
        kernels[0]->argument_count == op.argument_count && kernels[0]->vocabulary.is_complete()) {
      shortcuts[number] = kernels[0];
    }
  }
  return shortcuts;
}

struct Offer {
  const Plugin* plugin;
  const Kernel* kernel;
};

/// By operator name.
using Offers = std::unordered_map<std::string_view, std::vector<Offer>>;

// On a device with no data, the results that a shape rule declares are already complete. So this
// kernel, which does nothing, serves every such operator there, whichever plugin declares it.
const Kernel* shape_kernel_of(const Backend& backend) {
  static auto* const kernels = new std::unordered_map<uint16_t, Kernel>();
  kr_kernel_def def{};
  def.dtypes = KR_ALL_DTYPES;
  def.run.function = [](void*, const kr_call*, const kr_value*, kr_value*) -> kr_status {
    return KR_OK;
  };
  const Kernel kernel{backend.plugin, backend.name, {}, def, KR_MAX_ARGUMENTS};
  return &kernels->try_emplace(backend.number, kernel).first->second;
}

void offer_shape_kernels(const Plugin& provider, std::span<Plugin* const> ranked, Offers& offers) {
  for (const Backend& backend : provider.contribution->backends) {
    if ((backend.table.flags & KR_BACKEND_NO_DATA) == 0) {
      continue;
    }
    const Kernel* kernel = shape_kernel_of(backend);
    for (const Plugin* plugin : ranked) {
      if (!has_started(plugin)) {
        continue;
      }
      for (const auto& [name, op] : plugin->contribution->operators) {
        if (op->shape_rule.function != nullptr && (op->flags & KR_OP_DATA_DEPENDENT) == 0) {
          offers[name].push_back({&provider, kernel});
        }
      }
    }
  }
}

Routes routes_of(const Operator& op, const Plugin& owner, const std::vector<Offer>& offers,
                 std::span<Plugin* const> ranked) {
  Routes routes;
  for (const auto& [plugin, kernel] : offers) {
    const bool has_schema = !kernel->schema.name.empty();
    if (has_schema &&
        (kernel->argument_count > op.argument_count || !agree(kernel->schema, op.parsed))) {
      continue;
    }
    // Whoever holds an operator, as a loaded model does, keeps the kernels that came with it.
    const bool serves = plugin->active() || plugin == &owner;
    if (!kernel->device.empty()) {
      for (const uint16_t number : served_backends(*plugin, *kernel, serves, ranked)) {
        routes.by_backend.resize(std::max(routes.by_backend.size(), size_t{number} + 1));
        routes.by_backend[number].push_back(kernel);
      }
    } else if (serves) {
      routes.any_device.push_back(kernel);
    }
  }
  for (std::vector<const Kernel*>& kernels : routes.by_backend) {
    if (!kernels.empty()) {
      kernels.insert(kernels.end(), routes.any_device.begin(), routes.any_device.end());
    }
  }
  routes.shortcuts = shortcuts_of(op, routes);
  return routes;
}

void publish_routes(std::span<Plugin* const> ranked) {
  Offers offers;
  for (const Plugin* plugin : ranked) {
    if (has_started(plugin)) {
      for (const Kernel& kernel : plugin->contribution->kernels) {
        offers[kernel.schema.name].push_back({plugin, &kernel});
      }
      offer_shape_kernels(*plugin, ranked, offers);
    }
  }
  for (const Plugin* plugin : ranked) {
    if (!has_started(plugin)) {
      continue;
    }
    for (const auto& [name, op] : plugin->contribution->operators) {
      const auto offered = offers.find(name);
      if (offered == offers.end()) {
        continue;
      }
      Routes routes = routes_of(*op, *plugin, offered->second, ranked);
      if (routes != *op->routes.load()) {
        op->routes.store(keep(std::move(routes)));
      }
    }
  }
}

// Each key goes as early as its constraints allow. Where they leave a choice, or contradict one
// another, the better plugin's key goes first.
std::vector<const Key*> in_order(std::vector<const Key*> waiting) {
  std::vector<const Key*> order;
  while (!waiting.empty()) {
    auto next = std::find_if(waiting.begin(), waiting.end(), [&](const Key* key) {
      return std::none_of(waiting.begin(), waiting.end(), [&](const Key* other) {
        return other->before == key->name || key->after == other->name;
      });
    });
    next = next != waiting.end() ? next : waiting.begin();
    order.push_back(*next);
    waiting.erase(next);
  }
  return order;
}

void publish_steps(std::span<Plugin* const> ranked) {
  Steps next;
  for (const Plugin* plugin : ranked) {
    if (!plugin->active()) {
      continue;
    }
    for (const Key& key : plugin->contribution->keys) {
      if (std::ranges::find(next.keys, key.bit, &Key::bit) == next.keys.end()) {
        next.keys.push_back(&key);
      }
    }
    const std::optional<Kernel>& fallback = plugin->contribution->fallback;
    if (next.fallback == nullptr && fallback) {
      next.fallback = &*fallback;
    }
  }
  next.keys = in_order(std::move(next.keys));
  steps.store(keep(std::move(next)));
}

void publish_device_names(std::span<Plugin* const> ranked) {
  for (const Plugin* plugin : ranked) {
    if (!has_started(plugin)) {
      continue;
    }
    for (Backend& backend : plugin->contribution->backends) {
      const bool has_name = best_provider(ranked, KR_PROVIDES_DEVICES, backend.name) == plugin;
      backend.state = has_name ? Backend::State::current : Backend::State::replaced;
    }
  }
}

}  // namespace

void publish(std::span<Plugin* const> ranked) {
  publish_routes(ranked);
  publish_steps(ranked);
  publish_device_names(ranked);
  forget_host_device();
  ++current_generation;
}

uint64_t generation() noexcept { return current_generation; }

}  // namespace keyrail::core
