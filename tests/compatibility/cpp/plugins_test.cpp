// A host that uses the plugin `veteran`: its device and operators, modes, types and the inspection.
#include "failure.hpp"
#include "support/checks.hpp"

#include <keyrail/aten.hpp>
#include <keyrail/call_text.hpp>
#include <keyrail/discovery.hpp>
#include <keyrail/elements.hpp>
#include <keyrail/inspect.hpp>
#include <keyrail/mode.hpp>
#include <keyrail/mode_stack.hpp>
#include <keyrail/overrides.hpp>
#include <keyrail/scope.hpp>
#include <keyrail/subclass.hpp>
#include <keyrail/tv_tensors.hpp>

#include <algorithm>
#include <filesystem>

namespace {

using kr::Tensor;
using Names = std::vector<std::string>;

// Before any case, since the environment can be ruled out only then.
[[gnu::constructor]] void offer_veteran() {
  kr::ignore_environment();
  kr::add_search_folder(VETERAN_FOLDER);
}

Tensor number(float value) { return Tensor::of<float>({value}); }
float number_in(const Tensor& tensor) { return tensor.item().to<float>(); }
float scaled(const Tensor& x, double by) {
  return number_in(kr::Operator("veteran::scale").call(x, by));
}

template <class Info>
Info veteran_among(const std::vector<Info>& all) {
  const auto found = std::ranges::find(all, "veteran", &Info::name);
  REQUIRE(found != all.end());
  return *found;
}

template <class Member>
std::string names_of(std::initializer_list<Member> members) {
  Names names;
  names.reserve(members.size());
  for (const Member member : members) {
    names.emplace_back(kr::name_of(member));
  }
  return kr::text(names);
}

class Diary : public kr::Mode {
 public:
  explicit Diary(Names& lines) : lines_(lines) {}

  kr::Results handle(kr::Call& call) override {
    kr::Results results = call.proceed();
    lines_.push_back(kr::describe(call) + " " + kr::describe(results, call.device()));
    CHECK(!kr::is_default(*call.op().arguments()[0], call.args()[0]));
    return results;
  }
  void leave() override { lines_.emplace_back("left"); }

 private:
  Names& lines_;
};

Tensor twice(const Tensor& x) {
  static const kr::Operator self = kr::define_function("my::twice(Tensor x) -> Tensor", twice);
  return kr::has_override_unary(x) ? kr::handle_override(self, x) : x + x;
}

}  // namespace

TEST_CASE("a plugin's operators") {
  CHECK(scaled(number(2), 3) == 6);
  CHECK(scaled(Tensor::of<int64_t>({2}), 3) == 6);
  CHECK(scaled(number(2), -3) == 2);
  CHECK(kr::Operator("veteran::age").call<int64_t>() == 70);
  const auto [rows, columns, any] =
      kr::Operator("veteran::shapes").call<std::tuple<Tensor, Tensor, Tensor>>();
  CHECK(kr::text(rows.strides(), columns.strides(), any.sizes()) == "[3, 1][1, 2][4]");
}

TEST_CASE("a plugin's device, under a scope") {
  const kr::Device device("veteran:1");
  const kr_backend& backend = device.backend();
  auto info = kr::sized<kr_device_info>();
  kr::check(backend.describe(backend.state, 1, &info));
  CHECK(kr::text(info.description, " ", info.memory_bytes) == "An old hand 640");
  CHECK(backend.extension(backend.state, "veteran") != nullptr);

  const Tensor x = number(2).to(device);
  const Tensor packed = kr::Operator("veteran::pack").call(x);
  CHECK((packed.layout() == 7 && number_in(kr::flat_elements(packed)) == 2));

  kr_stream stream = nullptr;
  kr::check(backend.stream_create(backend.state, 1, &stream));
  const kr_site site{sizeof(kr_site), 12, "net.py", "head"};
  CHECK(kr::describe(site) == "head (net.py:12)");
  kr::Scope scope(kr::ScopeOptions{.threads = 3, .fallback = kr::Fallback::error});
  scope.set_site(&site);
  scope.set_stream(device, stream);
  CHECK(kr::Operator("veteran::context").call<kr::Value>(x).as<std::string_view>() ==
        "float32[1]@veteran:1 veteran:1 3 True 12 1");
  CHECK(failure_of([&] { kr::neg(x); }) == kr::ErrorKind::unsupported);
}

TEST_CASE("modes and keys") {
  Names lines;
  const Tensor x = number(2);
  kr::ModeGuard diary("diary", std::make_unique<Diary>(lines));
  kr::neg(x);
  {
    const kr::ExcludeKeys unseen(KR_KEY_DISPATCH_MODE);
    kr::neg(x);
  }
  diary.leave();
  CHECK(lines == Names{"aten::neg(float32[1]) float32[1]", "left"});

  const kr::ModeGuard doubling("doubling", {{"level", "function"}});
  const kr::ModeGuard again(doubling.raw());
  const kr::ModeGuard bystander{"bystander"};
  CHECK(scaled(x, 3) == 24);

  kr_key_set stamp = 0;
  kr::check(kr::api().find_key("stamp", &stamp));
  kr::api().tensor_set_keys(x.raw(), stamp, 1);
  CHECK(scaled(x, 3) == 99);
  const kr::ModeGuard no_stamp("no_stamp");
  CHECK(scaled(x, 3) == 24);
}

TEST_CASE("modes as values") {
  Names lines;
  const kr::ModeRef lower("bystander", kr::ModeOptions{});
  const kr::ModeRef upper("diary", kr::OwnedMode(std::make_unique<Diary>(lines)));
  CHECK((lower && !kr::ModeRef() && !upper.was_entered() && upper.name() == "diary"));
  CHECK(kr::modes_api().level(lower.raw()) == KR_LEVEL_DISPATCH);
  std::optional<kr::ModeSnapshot> snapshot;
  {
    const kr::ModeGuard first = kr::push_mode(lower);
    const kr::ModeGuard second = kr::push_mode(kr::ModeRef::share(upper.raw()));
    snapshot.emplace();
    const kr::EnableOptions options = {.replace = upper, .ignore_preexisting = false};
    kr::ModeScope alone = kr::enable_mode(lower, options);
    CHECK(kr::mode_stack(kr::Level::dispatch).size() == 1);
    alone.leave();
  }
  CHECK((upper.inner() == lower && upper.ancestors().size() == 1));
  CHECK(kr::find_outermost_mode({lower, upper}) == upper);
  CHECK((kr::all_same_mode({lower, lower}) && kr::all_same_mode_scope({lower}, upper)));
  {
    const kr::ModeScope restored = kr::restore_mode(upper);
    CHECK(kr::current_mode(kr::Level::dispatch) == upper);
  }
  const kr::ModeScope entered = snapshot->enter();
  CHECK((snapshot->raw() != nullptr && kr::mode_stack(kr::Level::dispatch).size() == 2));
  kr::api().mode_release(kr::ModeRef(lower).release());
}

TEST_CASE("subclasses and the override protocol") {
  static const auto base =
      kr::TensorType::define({.name = "Base", .override = kr::default_override()});
  static kr::TensorType derived;
  const auto handle = [](kr::Call& call) {
    if (call.op().name() == "aten::neg") {
      return kr::default_override(call, derived);
    }
    const Tensor leading = kr::leading_argument(call, derived);
    return kr::wrap_results(call.proceed(), leading);
  };
  derived = kr::TensorType::define(kr::TypeOptions{.name = "Derived",
                                                   .base = base,
                                                   .override = kr::closure(handle),
                                                   .dispatch = {},
                                                   .operators = {}});
  CHECK((derived.derives_from(base) && !derived.is_wrapper() && derived.name() == "Derived"));
  CHECK(kr::TensorType(base.number()) == base);
  CHECK(kr::subclass_api().derives_from(base.number(), 0) != 0);
  CHECK(kr::ModeRef::of_type(base, kr::Level::function).raw() != nullptr);

  const Tensor x = kr::as_subclass(number(2), derived, {kr::Field("unit", "metre")});
  CHECK((kr::has_override({x}) && kr::has_override_variadic(1, x)));
  CHECK(kr::metadata_of<std::string_view>(twice(kr::neg(x)), "unit") == "metre");
  const Tensor like = kr::wrap_like(number(3), x, {{"scale", 2}});
  CHECK((kr::TensorType::of(like) == derived && kr::metadata_of(like).size() == 2));
  CHECK(kr::metadata_of(like, "scale").as.integer == 2);
  CHECK(std::ranges::count(kr::overridable_functions(), kr::Operator("aten::neg")) == 1);

  const Tensor box = kr::make_wrapper(kr::TensorType("Boxed"), {1}, {}, kr::DType::float32, {},
                                      {{"inner", number(2)}});
  CHECK(number_in(kr::neg(box)) == -2);
}

TEST_CASE("vision tensors") {
  namespace tv = kr::tv_tensors;
  const auto type_of = [](const Tensor& x) { return kr::TensorType::of(x).name(); };
  const tv::Options options = {.dtype = kr::DType::uint8, .device = kr::Device()};
  const Tensor image = tv::image(kr::zeros({1, 2, 2}), options);
  const Tensor boxes = tv::bounding_boxes(kr::zeros({1, 4}), "XYXY", {2, 2}, "soft", {});
  CHECK(type_of(tv::video(kr::zeros({1, 1, 2, 2}))) == "Video");
  CHECK(type_of(tv::mask(kr::zeros({2, 2}))) == "Mask");
  CHECK(type_of(tv::key_points(kr::zeros({1, 2}), {2, 2})) == "KeyPoints");
  CHECK(type_of(tv::wrap(boxes + 1, boxes, {{"format", "XYWH"}})) == "BoundingBoxes");
  const tv::ReturnType wrapped("TVTensor");
  CHECK(type_of(image + 1) == "Image");
  CHECK(tv::set_return_type("Tensor") == "TVTensor");
}

TEST_CASE("the names of enumerations' members") {
  using kr::PluginStatus, kr::Provision, kr::RouteKind;
  CHECK(names_of({PluginStatus::ok, PluginStatus::unavailable, PluginStatus::invalid,
                  PluginStatus::shadowed, PluginStatus::disabled}) ==
        "ok, unavailable, invalid, shadowed, disabled");
  CHECK(names_of({Provision::devices, Provision::kernels, Provision::operators, Provision::modes,
                  Provision::types, Provision::keys}) ==
        "devices, kernels, operators, modes, types, keys");
  CHECK(names_of({RouteKind::none, RouteKind::native, RouteKind::any_device, RouteKind::decomposed,
                  RouteKind::fallback}) == "none, native, any device, decomposed, fallback");
  using enum kr::StepKind;
  CHECK(names_of({function_mode, override, key, shape_rule, adapter, passed_over, unpacking,
                  decomposition, dispatch_mode, wrapper, kernel, fallback}) ==
        "function mode, override, key, shape rule, adapter, passed over, unpacking, decomposition, "
        "dispatch mode, wrapper, kernel, fallback");
}

TEST_CASE("what is installed") {
  kr::load_plugin("veteran");
  const kr::PluginInfo info = veteran_among(kr::plugins());
  CHECK(kr::text(info.version, " ", info.description, info.reason, " ", info.priority) ==
        "1.0.0 Registers one of everything 0");
  CHECK((info.status == kr::PluginStatus::ok && info.loaded));
  CHECK((info.manifest.ends_with("veteran.keyrail.json") && info.library.ends_with(".so")));
  CHECK(std::filesystem::equivalent(kr::search_folders().at(0), VETERAN_FOLDER));
  CHECK(std::ranges::count(kr::provided(kr::Provision::keys), "stamp") == 1);
  CHECK(kr::operators("veteran").size() == 5);
  const kr::Route route = kr::route(kr::Operator("veteran::scale"), {}, kr::floating_dtypes);
  CHECK((route.kind == kr::RouteKind::native && route.plugin == "veteran"));

  const kr::FolderInfo folder = kr::folders().at(0);
  CHECK((folder.exists && folder.fault.empty() && folder.manifest_count == 1));
  CHECK(folder.path == kr::search_folders().at(0));
  const kr::ManifestInfo manifest = veteran_among(kr::manifests());
  CHECK(kr::text(manifest.abi, manifest.host_device, manifest.unknown_keys, " ",
                 manifest.requirements) == "1.0 aten");
  const kr::Claim& claim = manifest.claims.at(0);
  CHECK((claim.what == kr::Provision::devices && claim.wins));
  CHECK(claim.name + claim.reason == "veteran");
  const kr::OptionInfo& option = manifest.options.at(0);
  CHECK(kr::text(option.mode, ":", option.name, "=", option.default_value.value_or(""),
                 option.choices, " ",
                 option.description) == "doubling:level=function Which calls it sees");

  const kr::Trial trial = kr::try_plugin(info.manifest);
  CHECK(kr::text(trial.failure, trial.mismatches, trial.types, " ", trial.keys) == "Boxed stamp");
  CHECK((trial.abi.starts_with("1.") && !trial.devices.empty() && !trial.kernels.empty()));
  CHECK((trial.operators.size() == 5 && trial.modes.size() == 3));
}

TEST_CASE("the way that calls go") {
  const kr::Device device("veteran");
  const kr::KernelInfo kernel = kr::kernels_of(device).at(0);
  CHECK(kr::text(kernel.op.name(), " ", kernel.plugin, " ", kernel.device, " ", kernel.flags, " ",
                 kernel.argument_count, " ",
                 kernel.prepares) == "veteran::pack veteran veteran 0 1 False");
  CHECK(kr::dtypes_in(kernel.dtypes).front() == kr::DType::boolean);
  CHECK(kr::steps_of(kernel.op, device).at(0).kind == kr::StepKind::kernel);
  CHECK(kr::inspect_api().struct_size >= sizeof(kr_inspect_api));

  const Tensor x = number(2).to(device);
  std::vector<kr::CallStep> steps;
  {
    const kr::Trace trace([&](const kr::CallStep& step) { steps.push_back(step); });
    kernel.op.call(x);
    kr::Operator("veteran::scale").call(Tensor::of<int64_t>({2}), 3.0);
  }
  const kr::CallStep& step = steps.at(0);
  CHECK((step.op == kernel.op && step.device == device));
  CHECK(step.depth < steps.back().depth);
  CHECK((step.dtypes & KR_DTYPE_BIT(KR_FLOAT32)) != 0);
  CHECK(kr::text(step.call, " ", step.plugin, " ", step.name, step.reason) ==
        "veteran::pack(float32[1]) veteran veteran");

  kr::clear_fallbacks();
  const kr::Scope quiet({.fallback = kr::Fallback::allow});
  kr::neg(x);
  const kr::FallbackInfo fell = kr::fallbacks().at(0);
  CHECK((fell.op.name() == "aten::neg" && fell.device == device && !fell.reason.empty()));
  CHECK((fell.dtypes == KR_DTYPE_BIT(KR_FLOAT32) && fell.calls == 1));
  CHECK((fell.bytes == 8 && fell.seconds >= 0));
}

TEST_CASE("taking a plugin out of service") {
  const std::string manifest = veteran_among(kr::plugins()).manifest;
  kr::unload_plugin("veteran");
  CHECK(!veteran_among(kr::plugins()).loaded);
  kr::load_plugin("veteran");
  CHECK(failure_of([&] { kr::rule_out(manifest + ".absent", "it crashed"); }) ==
        kr::ErrorKind::not_found);
}
