// What a script asks of the world around it: output, PyTorch's global switches, and `torch.cuda`,
// which the backend of the model's device serves. That device is the only one that a script sees.
#include "execution/rehearsal.hpp"
#include "table.hpp"

#include <chrono>
#include <cstdio>
#include <set>

namespace keyrail::script {
namespace {

using Args = const Arguments&;
using Clock = std::chrono::steady_clock;

constexpr const char* uses_streams = "it uses streams or events";

Datum print(Args a) {
  model::Rehearsal::rule_out("it prints");
  std::string line;
  for (size_t i = 0; i < a.size(); ++i) {
    line += text(i > 0 ? " " : "", to_text(a[i]));
  }
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fflush(stdout);
  return {};
}

// Each line of a script warns once.
Datum warn_once(Args a) {
  static auto* const warned = new std::set<std::pair<std::string, uint32_t>>();
  static std::mutex mutex;
  const model::Site site = a.node() != nullptr ? a.node()->site : model::Site();
  std::unique_lock lock(mutex);
  if (warned->emplace(site.file, site.line).second) {
    lock.unlock();
    warn(printable(to_text(a[0])));
  }
  return {};
}

/// On a backend with no streams of its own, each is the default one.
class Stream : public Resource {
 public:
  Stream(Device device, kr_stream handle, bool is_owned)
      : device(device), handle(handle), is_owned_(is_owned) {}

  ~Stream() override {
    if (is_owned_) {
      // Its buffers may be read on any stream from now on. Nobody is left to hear of an error.
      guarded([&] { wait(); });
      device.backend().stream_destroy(device.backend().state, device.index(), handle);
    }
  }

  TypeKind type() const override { return TypeKind::stream; }

  void wait() const {
    if (const kr_backend& backend = device.backend(); backend.stream_wait != nullptr) {
      check(backend.stream_wait(backend.state, device.index(), handle));
    }
  }

  const Device device;
  kr_stream_handle* const handle;

 private:
  bool is_owned_;
};

template <class Wanted>
Wanted& resource_in(const Datum& datum) {
  auto* found = dynamic_cast<Wanted*>(&datum.resource());
  if (found == nullptr) {
    fail(ErrorKind::type, "a stream and an event cannot stand for each other");
  }
  return *found;
}

Stream& stream_in(const Datum& datum) { return resource_in<Stream>(datum); }

class Event : public Resource {
 public:
  explicit Event(bool is_timed) : is_timed_(is_timed) {}
  ~Event() override { forget(); }

  TypeKind type() const override { return TypeKind::event; }

  // Backends have no clocks, so a timed event waits for its stream and reads the host's.
  void record(const Datum& stream) {
    const Stream& on = stream_in(stream);
    forget();
    stream_ = stream;
    if (const kr_backend& backend = on.device.backend(); backend.event_record != nullptr) {
      check(backend.event_record(backend.state, on.device.index(), on.handle, &handle_));
    }
    if (is_timed_) {
      on.wait();
      time_ = Clock::now();
    }
  }

  void hold_back(const Stream& stream) const {
    if (handle_ != nullptr && stream.device == recorded_on().device) {
      const kr_backend& backend = stream.device.backend();
      check(backend.event_await(backend.state, stream.device.index(), stream.handle, handle_));
    } else {
      wait();
    }
  }

  void wait() const {
    if (!stream_.is_none()) {
      recorded_on().wait();
    }
  }

  double milliseconds_to(const Event& end) const {
    if (!time_ || !end.time_) {
      fail(ErrorKind::value, "elapsed_time needs two events recorded with enable_timing=True");
    }
    return std::chrono::duration<double, std::milli>(*end.time_ - *time_).count();
  }

 private:
  const Stream& recorded_on() const { return stream_in(stream_); }

  void forget() {
    if (handle_ != nullptr) {
      const Device device = recorded_on().device;
      device.backend().event_destroy(device.backend().state, device.index(), handle_);
      handle_ = nullptr;
    }
  }

  bool is_timed_;
  Datum stream_;
  kr_event handle_ = nullptr;
  std::optional<Clock::time_point> time_;
};

Event& event_in(const Datum& datum) { return resource_in<Event>(datum); }

Datum new_event(bool is_timed) {
  model::Rehearsal::rule_out(uses_streams);
  return Datum::new_resource(std::make_unique<Event>(is_timed));
}

Datum borrowed_stream(Device device, kr_stream handle) {
  model::Rehearsal::rule_out(uses_streams);
  return Datum::new_resource(std::make_unique<Stream>(device, handle, false));
}

Datum new_stream(Args a) {
  model::Rehearsal::rule_out(uses_streams);
  const Device device = a.context().device;
  const kr_backend& backend = device.backend();
  kr_stream handle = nullptr;
  if (backend.stream_create != nullptr) {
    check(backend.stream_create(backend.state, device.index(), &handle));
  }
  return Datum::new_resource(std::make_unique<Stream>(device, handle, handle != nullptr));
}

Datum current_stream(Args a) {
  const Context& context = a.context();
  if (!context.stream.is_none()) {
    return context.stream;
  }
  const kr_scope& scope = *api().scope();
  const bool has_stream = Device(scope.stream_device) == context.device;
  return borrowed_stream(context.device, has_stream ? scope.stream : nullptr);
}

Datum set_stream(Args a) {
  const Stream& stream = stream_in(a[0]);
  a.context().scope.set_stream(stream.device, stream.handle);
  a.context().stream = a[0];
  return {};
}

Datum given_or_current(Args a) { return a[1].is_none() ? current_stream(a) : a[1]; }

Datum record_event(Args a) {
  Datum event = a[1].is_none() ? new_event(false) : a[1];
  event_in(event).record(a[0]);
  return event;
}

Datum wait_stream(Args a) {
  Event event(false);
  event.record(a[1]);
  event.hold_back(stream_in(a[0]));
  return {};
}

Datum synchronize(Args a) {
  model::Rehearsal::rule_out(uses_streams);
  if (a.size() == 0 || !a[0].is(Kind::resource)) {
    a.context().device.synchronize();
    Stream(a.context().device, nullptr, false).wait();
  } else if (a[0].resource().type() == TypeKind::stream) {
    stream_in(a[0]).wait();
  } else {
    event_in(a[0]).wait();
  }
  return {};
}

// A backend cannot be asked whether it is done, only waited for.
Datum query(Args a) {
  synchronize(a);
  return true;
}

Datum own_index(Args a) { return a.context().device.index(); }
Datum off(Args /*a*/) { return false; }
Datum nothing(Args /*a*/) { return {}; }

constexpr std::string_view stream_of_device = "(device: Union[Device, int, None] = None) -> Stream";

constexpr Builtin table[] = {
    {"prim::Print", "(*values: Any) -> None", print, effect},
    {"aten::warn", "(message: str, stacklevel: int = 2) -> None", warn_once, effect},

    {"aten::is_scripting", "() -> bool", [](Args /*a*/) -> Datum { return true; }},
    {"aten::_get_tracing_state", "() -> bool", off},
    {"aten::has_torch_function", "(*values: Any) -> bool", off},
    {"aten::is_grad_enabled", "() -> bool", off},
    {"aten::set_grad_enabled", "(val: bool) -> None", nothing},
    {"aten::is_autocast_enabled", "() -> bool\n(device_type: str) -> bool", off},
    {"aten::is_autocast_cpu_enabled", "() -> bool", off},
    {"aten::get_autocast_dtype", "(device_type: str) -> int",
     [](Args a) -> Datum { return int64_t{a[0].string() == "cpu" ? KR_BFLOAT16 : KR_FLOAT16}; }},

    {"cuda::is_available", "() -> bool",
     [](Args a) -> Datum { return !a.context().device.is_host(); }, effect},
    {"cuda::device_count", "() -> int",
     [](Args a) -> Datum { return a.context().device.is_host() ? 0 : 1; }, effect},
    {"cuda::current_device", "() -> int", own_index, effect},
    {"cuda::_current_device", "() -> int", own_index, effect},
    {"cuda::_exchange_device", "(val: int) -> int", own_index, effect},
    {"cuda::_maybe_exchange_device", "(val: int) -> int", own_index, effect},
    {"cuda::device_index", "(device: Union[Device, Stream]) -> int", own_index, effect},
    {"cuda::set_device", "(device: Union[Device, int]) -> None", nothing},
    {"cuda::_set_device", "(val: int) -> None", nothing},
    {"cuda::synchronize", "(device: Union[Device, int, Stream, Event, None] = None) -> None",
     synchronize, effect},
    {"cuda::query", "(self: Union[Stream, Event]) -> bool", query, effect},

    {"cuda::Stream", "(device: Union[Device, int, None] = None, priority: int = 0) -> Stream",
     new_stream, effect},
    {"cuda::current_stream", stream_of_device, current_stream, effect},
    {"cuda::default_stream", stream_of_device,
     [](Args a) { return borrowed_stream(a.context().device, nullptr); }, effect},
    {"cuda::set_stream", "(stream: Stream) -> None", set_stream, effect},
    {"cuda::device", "(self: Stream) -> Device",
     [](Args a) -> Datum { return stream_in(a[0]).device; }},
    {"cuda::id", "(self: Stream) -> int",
     [](Args a) -> Datum { return reinterpret_cast<intptr_t>(stream_in(a[0]).handle); }},
    {"cuda::record_event", "(self: Stream, event: Optional[Event] = None) -> Event", record_event,
     effect},
    {"cuda::wait_stream", "(self: Stream, stream: Stream) -> None", wait_stream, effect},
    {"cuda::wait_event", "(self: Stream, event: Event) -> None",
     returning_none<[](Args a) { event_in(a[1]).hold_back(stream_in(a[0])); }>, effect},

    {"cuda::Event",
     "(enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> Event",
     [](Args a) { return new_event(a[0].boolean()); }, effect},
    {"cuda::record", "(self: Event, stream: Optional[Stream] = None) -> None",
     returning_none<[](Args a) { event_in(a[0]).record(given_or_current(a)); }>, effect},
    {"cuda::wait", "(self: Event, stream: Optional[Stream] = None) -> None",
     returning_none<[](Args a) { event_in(a[0]).hold_back(stream_in(given_or_current(a))); }>,
     effect},
    {"cuda::elapsed_time", "(self: Event, end_event: Event) -> float",
     [](Args a) -> Datum { return event_in(a[0]).milliseconds_to(event_in(a[1])); }, effect},
};

}  // namespace

std::span<const Builtin> environment_builtins() { return table; }

}  // namespace keyrail::script
