#include "loaded_model.hpp"

#include "execution/weight_wrapping.hpp"

#include <cstring>

namespace keyrail::model {

Settings read_settings(const kr_model_options* given) {
  kr_model_options options{};
  if (given != nullptr) {
    if (!KR_HAS(kr_model_options, given, flags)) {
      fail(ErrorKind::value, "the options' struct_size is ", given->struct_size,
           ": set it to sizeof(kr_model_options)");
    }
    std::memcpy(&options, given, std::min<size_t>(given->struct_size, sizeof(options)));
  }
  if (options.fallback > KR_FALLBACK_ERROR) {
    fail(ErrorKind::value, "there is no fallback policy numbered ", options.fallback);
  }
  Settings settings{.device = Device(options.device),
                    .scope = {},
                    .allow_unsupported = (options.flags & KR_MODEL_ALLOW_UNSUPPORTED) != 0,
                    .progress = {options.progress, options.progress_user}};
  settings.optimizes = (options.flags & KR_MODEL_NO_OPTIMIZE) == 0;
  if (options.threads != 0) {
    settings.scope.threads = options.threads;
  }
  if (options.fallback != KR_FALLBACK_WARN) {
    settings.scope.fallback = static_cast<Fallback>(options.fallback);
  }
  if (options.wrap_weights != nullptr) {
    settings.weight_wrapper = find_weight_wrapper(options.wrap_weights);
  }
  return settings;
}

}  // namespace keyrail::model
