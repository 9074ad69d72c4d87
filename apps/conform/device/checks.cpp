#include "device/checks.hpp"

#include "device/stream.hpp"

#include <keyrail/storage.hpp>

#include <algorithm>
#include <future>
#include <vector>

namespace keyrail::conform {
namespace {

using Bytes = std::vector<uint8_t>;

// Large enough that a copy of it is still running when the next call is made.
constexpr size_t slow_size = size_t{4} << 20;

Bytes noise(size_t count, Random& random) {
  Bytes bytes(count + sizeof(uint64_t));
  for (size_t i = 0; i < count; i += sizeof(uint64_t)) {
    const uint64_t word = random.next();
    std::memcpy(&bytes[i], &word, sizeof(word));
  }
  bytes.resize(count);
  return bytes;
}

Storage on_host(const Bytes& bytes) {
  Storage storage = Storage::allocate(Device(), bytes.size());
  std::memcpy(storage.handle(), bytes.data(), bytes.size());
  return storage;
}

Storage copied(const Storage& source, Device device) {
  Storage copy = device.is_host() ? on_host(Bytes(source.nbytes(), 0xee))
                                  : Storage::allocate(device, source.nbytes());
  copy.copy_from(source, source.nbytes());
  return copy;
}

// The host's buffer is let go while the copy may still be queued.
Storage upload(const Bytes& bytes, Device device) { return copied(on_host(bytes), device); }

void expect_on_host(const Storage& storage, const Bytes& expected, std::string_view what) {
  const auto* const got = static_cast<const uint8_t*>(storage.handle());
  const size_t at = std::mismatch(expected.begin(), expected.end(), got).first - expected.begin();
  if (at < expected.size()) {
    fail(ErrorKind::device, "byte ", at, " of ", expected.size(), " is ", +got[at], ", not ",
         +expected[at], ", ", what);
  }
}

void expect(const Storage& storage, const Bytes& expected, std::string_view what) {
  const Storage fetched = copied(storage, Device());
  storage.device().synchronize();
  expect_on_host(fetched, expected, what);
}

Storage after_many_copies(Storage storage) {
  for (int i = 0; i < 8; ++i) {
    storage = copied(storage, storage.device());
  }
  return storage;
}

// ---- The table ----

void table_is_whole(Device device, Random& /*random*/) {
  const kr_backend& table = device.backend();
  const int count = (table.stream_create != nullptr) + (table.stream_destroy != nullptr) +
                    (table.event_record != nullptr) + (table.event_await != nullptr) +
                    (table.event_destroy != nullptr);
  if (count != 0 && count != 5) {
    fail(ErrorKind::device, "it has ", count, " of the five functions of streams and events");
  }
  if (table.describe != nullptr) {
    auto info = sized<kr_device_info>();
    check(table.describe(table.state, device.index(), &info));
  }
}

// ---- Memory ----

void buffers_are_apart(Device device, Random& random) {
  std::vector<std::pair<Bytes, Storage>> live;
  for (int i = 0; i < 200; ++i) {
    const Bytes bytes = noise(random.between(1, int64_t{1} << random.between(1, 16)), random);
    live.emplace_back(bytes, upload(bytes, device));
    if (random.one_in(3)) {
      live.erase(live.begin() + random.below(static_cast<int64_t>(live.size())));
    }
  }
  for (const auto& [bytes, storage] : live) {
    expect(storage, bytes, "after other buffers were allocated, written and freed");
  }
}

void frees_are_ordered(Device device, Random& random) {
  const Bytes bytes = noise(slow_size, random);
  const Bytes other = noise(slow_size, random);
  const Storage kept = after_many_copies(upload(bytes, device));
  const Storage reused = upload(other, device);
  expect(kept, bytes, "in a copy whose source was freed while it was queued");
  expect(reused, other, "in a buffer that may have taken a freed one's place");
}

void exhaustion_is_an_error(Device device, Random& random) {
  constexpr uint64_t too_many = uint64_t{1} << 62;
  try {
    Storage::allocate(device, too_many);
    device.synchronize();
  } catch (const Error&) {
    const Bytes bytes = noise(100, random);
    return expect(upload(bytes, device), bytes, "after an allocation had failed");
  }
  fail(ErrorKind::device, "allocating ", too_many, " bytes was no error");
}

// ---- Copies ----

void bytes_survive(Device device, Random& random) {
  for (const size_t size : {1, 2, 3, 63, 64, 4097, 65'536, 1'048'577, 9'000'001}) {
    const Bytes bytes = noise(size, random);
    expect(upload(bytes, device), bytes, "after a copy to the device and back");
    expect(copied(upload(bytes, device), device), bytes, "after a copy on the device");
  }
}

void ranges_are_kept(Device from, Device to, Random& random) {
  for (int i = 0; i < 30; ++i) {
    const int64_t size = i < 28 ? 300 : 200'000;
    const Bytes bytes = noise(size, random);
    Bytes expected = noise(size, random);
    const Storage source = upload(bytes, from);
    const Storage target = upload(expected, to);
    const int64_t count = random.between(1, size - 1);
    const int64_t start = random.between(0, size - count);
    const int64_t place = random.between(0, size - count);
    target.copy_from(source, count, start, place);
    from.synchronize();
    std::copy_n(bytes.begin() + start, count, expected.begin() + place);
    expect(target, expected,
           text("after a copy of ", count, " bytes from offset ", start, " on ", from,
                " to offset ", place, " on ", to));
    expect(source, bytes, "in the source of a copy");
  }
}

void offsets_are_kept(Device device, Random& random) {
  ranges_are_kept(Device(), device, random);
  ranges_are_kept(device, Device(), random);
  ranges_are_kept(device, device, random);
}

void copies_within_a_buffer(Device device, Random& random) {
  Bytes bytes = noise(1000, random);
  const Storage storage = upload(bytes, device);
  storage.copy_from(storage, 333, 1, 334);
  std::copy_n(bytes.begin() + 1, 333, bytes.begin() + 334);
  expect(storage, bytes, "after a copy from offset 1 to offset 334 of one buffer");
}

void host_memory_is_retained(Device device, Random& random) {
  // What the backend lets go of too early is overwritten, and not freed, so nothing crashes.
  const Bytes bytes = noise(slow_size, random);
  const auto memory = std::make_shared<Bytes>(bytes);
  std::shared_ptr<void> owner(nullptr, [memory](void*) { std::ranges::fill(*memory, 0); });
  const Storage kept = on_host(bytes);
  const Storage delay = after_many_copies(copied(kept, device));
  const Storage target =
      copied(Storage::wrap(Device(), memory->data(), slow_size, 0, std::move(owner)), device);
  expect(target, bytes, "in a copy whose source only the backend still held");
}

void copies_are_ordered(Device device, Random& random) {
  const Bytes bytes = noise(slow_size, random);
  const Storage storage = upload(noise(slow_size, random), device);
  const Storage relay = copied(after_many_copies(upload(bytes, device)), Device());
  storage.copy_from(relay, slow_size);
  expect(storage, bytes, "after a copy to the host and back, with no wait between");
}

void copies_cross_devices(Device device, Random& random) {
  kr_device other = device.raw();
  other.index = (other.index + 1) % device.backend().device_count;
  ranges_are_kept(device, other, random);
  ranges_are_kept(other, device, random);
}

// ---- Streams and events ----

void a_wait_finishes_the_stream(Device device, Random& random) {
  Stream(device).with([&] {
    const Bytes bytes = noise(slow_size, random);
    expect(after_many_copies(upload(bytes, device)), bytes, "after a wait for a new stream");
  });
}

void buffers_outlive_streams(Device device, Random& random) {
  const Bytes bytes = noise(1000, random);
  Storage storage = Stream(device).with([&] {
    Storage made = upload(bytes, device);
    device.synchronize();
    return made;
  });
  expect(storage, bytes, "in a buffer whose stream was destroyed");
  storage = {};
  Stream(device).with([&] { expect(upload(bytes, device), bytes, "after such a buffer's free"); });
}

void threads_have_their_streams(Device device, Random& random) {
  const auto work = [device](uint64_t seed) {
    Random own(seed, "");
    Stream(device).with([&] { buffers_are_apart(device, own); });
  };
  std::array<std::future<void>, 3> threads;
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, work, random.next());
  }
  for (std::future<void>& thread : threads) {
    thread.get();
  }
}

void events_order_streams(Device device, Random& random) {
  const Stream first(device);
  const Stream second(device);
  const Stream third(device);
  const Bytes bytes = noise(slow_size, random);
  const Storage made = after_many_copies(upload(bytes, device));
  first.follow(nullptr);
  const Storage passed = first.with([&] { return after_many_copies(made); });
  second.follow(first.raw());
  third.follow(second.raw());
  third.with([&] { expect(passed, bytes, "on a stream that awaited the event after its write"); });
}

void past_events_hold_nothing(Device device, Random& random) {
  const Stream idle(device);
  const Stream other(device);
  other.follow(idle.raw());
  other.follow(other.raw());
  const Bytes bytes = noise(100, random);
  other.with([&] { expect(upload(bytes, device), bytes, "after an event on an idle stream"); });
}

using enum DeviceCheck::Needs;

constexpr DeviceCheck checks[] = {
    {"memory/table", "the backend's table is whole", table_is_whole},
    {"memory/apart", "live buffers do not overlap", buffers_are_apart},
    {"memory/reuse", "a free is ordered after the work before it", frees_are_ordered},
    {"memory/exhaustion", "too large a buffer is an error, and no more", exhaustion_is_an_error},
    {"copies/sizes", "bytes survive a copy of any size", bytes_survive},
    {"copies/offsets", "a copy moves its range and no other byte", offsets_are_kept},
    {"copies/within", "a copy may stay within one buffer", copies_within_a_buffer},
    {"copies/lifetime", "a queued copy retains the host's storage", host_memory_is_retained},
    {"copies/order", "copies on one stream run in order", copies_are_ordered},
    {"copies/devices", "bytes move between two devices", copies_cross_devices, two_devices},
    {"streams/wait", "a wait returns once the stream is idle", a_wait_finishes_the_stream, streams},
    {"streams/lifetime", "a buffer may outlive its stream", buffers_outlive_streams, streams},
    {"streams/threads", "threads may each use a stream", threads_have_their_streams, streams},
    {"events/order", "an event orders one stream after another", events_order_streams, streams},
    {"events/past", "an event that has happened holds nothing", past_events_hold_nothing, streams},
};

}  // namespace

std::span<const DeviceCheck> device_checks() { return checks; }

std::string_view obstacle_to(const DeviceCheck& check, Device device) {
  if (check.needs == streams && !has_streams(device)) {
    return "the backend has only a default stream";
  }
  if (check.needs == two_devices && device.backend().device_count < 2) {
    return "the backend has only one device";
  }
  return "";
}

}  // namespace keyrail::conform
