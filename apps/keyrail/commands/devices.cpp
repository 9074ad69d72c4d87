#include "commands.hpp"
#include "table.hpp"

#include <keyrail/discovery.hpp>

namespace keyrail::cli {
namespace {

struct Listed {
  std::string name;
  /// Empty if the device is available.
  std::string reason = {};
  std::string description = {};
  uint64_t memory_bytes = 0;

  const char* status() const { return reason.empty() ? "ok" : "unavailable"; }
};

Listed describe_device(const kr_backend& backend, uint32_t index) {
  Listed device{backend.device_count > 1 ? text(backend.name, ":", index) : backend.name};
  auto info = sized<kr_device_info>();
  if (backend.describe != nullptr && backend.describe(backend.state, index, &info) == KR_FAILED) {
    device.reason = api().last_error()->message;
  } else {
    device.description = info.description != nullptr ? info.description : "";
    device.memory_bytes = info.memory_bytes;
  }
  return device;
}

std::vector<Listed> find_devices() {
  std::vector<Listed> devices;
  for (const std::string& name : provided(Provision::devices)) {
    try {
      const kr_backend& backend = Device(name).backend();
      for (uint32_t index = 0; index < backend.device_count; ++index) {
        devices.push_back(describe_device(backend, index));
      }
    } catch (const Error& error) {
      devices.push_back({name, error.message()});
    }
  }
  return devices;
}

std::string readable_size(uint64_t bytes) {
  if (bytes == 0) {
    return "-";
  }
  const uint64_t mebibytes = bytes >> 20;
  return mebibytes < 10 * 1024 ? text(mebibytes, " MiB") : text((mebibytes + 512) >> 10, " GiB");
}

}  // namespace

void list_devices(bool json) {
  std::vector<Json> items;
  std::vector<Row> rows = {{{"DEVICE", "STATUS", "MEMORY", "DESCRIPTION"}}};
  for (const Listed& device : find_devices()) {
    items.push_back(Json::object({{"name", device.name},
                                  {"status", device.status()},
                                  {"reason", device.reason},
                                  {"description", device.description},
                                  {"memory_bytes", device.memory_bytes}}));
    rows.push_back(
        {{device.name, device.status(), readable_size(device.memory_bytes), device.description},
         device.reason});
  }
  if (json) {
    print_json_array(items);
  } else {
    print_table(rows);
  }
}

}  // namespace keyrail::cli
