#include <keyrail/inspect.hpp>

#include <keyrail/call_text.hpp>

#include "collector.hpp"

namespace keyrail {
namespace {

std::vector<std::string> to_strings(kr_texts texts) {
  return {texts.items, texts.items + texts.count};
}

template <class Raw, class Item>
std::vector<Item> convert_each(const Raw* const* items, size_t count, Item (*convert)(const Raw*)) {
  std::vector<Item> converted;
  converted.reserve(count);
  for (const Raw* item : std::span(items, count)) {
    converted.push_back(convert(item));
  }
  return converted;
}

// What one of the extension's functions shows its visitor, which it takes after `leading`.
template <auto convert, class List, class... Leading>
auto collect(List list, Leading... leading) {
  using Item = decltype(convert(nullptr));
  Collector<Item> found;
  return found.finish(list(leading..., Collector<Item>::template visit<convert>, &found));
}

FolderInfo to_folder(const kr_folder_info* info) {
  return {info->path, info->exists != 0, info->fault, info->manifest_count};
}

Claim to_claim(const kr_claim* claim) {
  return {static_cast<Provision>(claim->what), claim->name, claim->wins != 0, claim->reason};
}

OptionInfo to_option(const kr_option_info* info) {
  OptionInfo option{info->mode, info->name, info->description, {}, to_strings(info->choices)};
  if (info->default_value != nullptr) {
    option.default_value = info->default_value;
  }
  return option;
}

ManifestInfo to_manifest(const kr_manifest_info* info) {
  const bool is_valid = info->plugin->status != KR_PLUGIN_INVALID;
  return {to_plugin_info(info->plugin),
          is_valid ? text(info->abi_major, ".", info->abi_minor) : "",
          info->host_device,
          to_strings(info->requirements),
          convert_each(info->claims, info->claim_count, to_claim),
          convert_each(info->options, info->option_count, to_option),
          to_strings(info->unknown_keys)};
}

KernelInfo to_kernel(const kr_kernel_info* info) {
  return {.op = Operator(info->op),
          .plugin = info->plugin,
          .device = info->device,
          .dtypes = info->dtypes,
          .flags = info->flags,
          .argument_count = info->argument_count,
          .prepares = info->prepares != 0};
}

Trial to_trial(const kr_trial* trial) {
  return {.abi = trial->abi_major != 0 ? text(trial->abi_major, ".", trial->abi_minor) : "",
          .failure = trial->failure,
          .mismatches = to_strings(trial->mismatches),
          .devices = {trial->devices, trial->devices + trial->device_count},
          .kernels = convert_each(trial->kernels, trial->kernel_count, to_kernel),
          .operators = to_strings(trial->operators),
          .modes = to_strings(trial->modes),
          .types = to_strings(trial->types),
          .keys = to_strings(trial->keys)};
}

CallStep to_step(const kr_step* step) {
  return {.kind = static_cast<StepKind>(step->kind),
          .op = Operator(step->op),
          .device = step->device,
          .depth = step->depth,
          .call = step->call != nullptr ? describe(Call(step->call, step->args, nullptr)) : "",
          .dtypes = step->dtypes,
          .plugin = step->plugin,
          .name = step->name,
          .reason = step->reason};
}

FallbackInfo to_fallback(const kr_fallback_info* info) {
  return {.op = Operator(info->op),
          .device = info->device,
          .dtypes = info->dtypes,
          .reason = info->reason,
          .calls = info->calls,
          .seconds = static_cast<double>(info->nanoseconds) / 1e9,
          .bytes = info->bytes};
}

}  // namespace

const kr_inspect_api& inspect_api() {
  static const void* const table = api().extension(KR_INSPECT_EXTENSION);
  if (table == nullptr) {
    fail(ErrorKind::unavailable, "this Keyrail has no extension \"" KR_INSPECT_EXTENSION "\"");
  }
  return *static_cast<const kr_inspect_api*>(table);
}

std::string_view name_of(StepKind kind) {
  constexpr std::array<std::string_view, 12> names = {
      "function mode", "override",      "key",           "shape rule", "adapter", "passed over",
      "unpacking",     "decomposition", "dispatch mode", "wrapper",    "kernel",  "fallback"};
  return name_among(names, kind);
}

std::vector<FolderInfo> folders() { return collect<to_folder>(inspect_api().list_folders); }

std::vector<ManifestInfo> manifests() { return collect<to_manifest>(inspect_api().list_manifests); }

void rule_out(const std::string& manifest, const std::string& reason) {
  check(inspect_api().rule_out(manifest.c_str(), reason.c_str()));
}

std::vector<KernelInfo> kernels_of(Device device) {
  return collect<to_kernel>(inspect_api().list_kernels, device.raw());
}

std::vector<DType> dtypes_in(kr_dtype_set set) {
  std::vector<DType> dtypes(each_real_dtype.begin(), each_real_dtype.end());
  dtypes.push_back(DType::complex64);
  dtypes.push_back(DType::complex128);
  std::erase_if(dtypes, [set](DType dtype) { return (set & dtype_set({dtype})) == 0; });
  return dtypes;
}

Trial try_plugin(const std::string& manifest) {
  return collect<to_trial>(inspect_api().try_plugin, manifest.c_str()).at(0);
}

std::vector<CallStep> steps_of(Operator op, Device device) {
  return collect<to_step>(inspect_api().list_steps, op.raw(), device.raw());
}

Trace::Trace(std::function<void(const CallStep&)> visit) : visit_(std::move(visit)) {
  const auto show = [](void* self, const kr_step* step) {
    warn_on_failure([&] { static_cast<Trace*>(self)->visit_(to_step(step)); });
  };
  inspect_api().trace(show, this);
}

Trace::~Trace() { inspect_api().trace(nullptr, nullptr); }

std::vector<FallbackInfo> fallbacks() { return collect<to_fallback>(inspect_api().list_fallbacks); }

void clear_fallbacks() { inspect_api().clear_fallbacks(); }

}  // namespace keyrail
