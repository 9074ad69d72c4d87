#include "tensor/storage.hpp"

#include "registry/lookup.hpp"

namespace keyrail::core {
namespace {

void check_range(const kr_storage& storage, uint64_t offset, uint64_t nbytes) {
  if (offset > storage.nbytes || nbytes > storage.nbytes - offset) {
    raise(KR_ERROR_VALUE, "cannot copy ", nbytes, " bytes at offset ", offset, " of a storage of ",
          storage.nbytes, " bytes");
  }
}

void run_copy(kr_device device, kr_copy_direction direction, kr_copy copy) {
  const Backend& backend = backend_of(device);
  copy.direction = direction;
  copy.stream = current_stream(device);
  run_plugin(backend.plugin,
             [&] { return backend.table.copy(backend.table.state, device.index, &copy); });
}

void copy_through_host(const kr_copy& copy) {
  const std::unique_ptr<kr_storage, decltype(&release_storage)> staging(
      allocate_storage(host_device(), copy.nbytes, 0), release_storage);
  copy_storage(*staging, 0, *copy.source, copy.source_offset, copy.nbytes);
  synchronize(copy.source->device);
  copy_storage(*copy.target, copy.target_offset, *staging, 0, copy.nbytes);
}

}  // namespace

void allocate_buffer(StorageObject& storage, const Backend& backend) {
  kr_storage& face = storage.face;
  face.handle = nullptr;
  if (face.nbytes == 0) {
    return;
  }
  if (face.nbytes > INT64_MAX) {
    raise(KR_ERROR_MEMORY, "cannot allocate ", face.nbytes, " bytes");
  }
  storage.stream = current_stream(face.device);
  run_plugin(backend.plugin, [&] {
    return backend.table.allocate(backend.table.state, face.device.index, storage.stream,
                                  face.nbytes, &face.handle);
  });
  storage.allocator = &backend;
}

void free_buffer(StorageObject& storage) noexcept {
  if (storage.allocator == nullptr) {
    storage.release(storage.owner);
    return;
  }
  const kr_backend& table = storage.allocator->table;
  table.free(table.state, storage.face.device.index, storage.stream, storage.face.handle,
             storage.face.nbytes);
}

void empty_if_unshared(StorageObject& storage) noexcept {
  if (storage.allocator != nullptr && __atomic_load_n(&storage.references, __ATOMIC_ACQUIRE) == 1) {
    storage.attachments.clear();
    free_buffer(storage);
    storage.allocator = nullptr;
  }
}

kr_storage* allocate_storage(kr_device device, uint64_t nbytes, uint32_t flags) {
  FreshBlock block(new_block());
  allocate_in(*block, device, nbytes, flags);
  return &block.release()->storage.face;
}

kr_storage* wrap_storage(kr_device device, void* handle, uint64_t nbytes, uint32_t flags,
                         kr_deleter release, void* owner) {
  try {
    if (backend_of(device).is_host && nbytes > 0) {
      required(handle, "the host memory to wrap");
    }
    StorageObject& storage = new_block()->storage;
    start_storage(storage, device, handle, nbytes, flags);
    storage.release = release;
    storage.owner = owner;
    return &storage.face;
  } catch (...) {
    if (release != nullptr) {
      release(owner);
    }
    throw;
  }
}

void copy_storage(kr_storage& target, uint64_t target_offset, kr_storage& source,
                  uint64_t source_offset, uint64_t nbytes) {
  check_range(target, target_offset, nbytes);
  check_range(source, source_offset, nbytes);
  if (&target == &source && target_offset < source_offset + nbytes &&
      source_offset < target_offset + nbytes) {
    raise(KR_ERROR_VALUE, "cannot copy between overlapping ranges of one storage");
  }
  const Backend& to = backend_of(target.device);
  const Backend& from = backend_of(source.device);
  if (nbytes == 0) {
    return;
  }
  note_write(target);
  if ((to.table.flags & KR_BACKEND_NO_DATA) != 0) {
    return;
  }
  if ((from.table.flags & KR_BACKEND_NO_DATA) != 0) {
    raise(KR_ERROR_VALUE, "cannot copy from device \"", from.name, "\", which holds no data");
  }

  const kr_copy copy{sizeof(kr_copy), KR_COPY_WITHIN, &target, target_offset,
                     &source,         source_offset,  nbytes,  nullptr};
  if (same_device(target.device, source.device) || (to.is_host && from.is_host)) {
    run_copy(target.device, KR_COPY_WITHIN, copy);
  } else if (from.is_host) {
    run_copy(target.device, KR_COPY_FROM_HOST, copy);
  } else if (to.is_host) {
    run_copy(source.device, KR_COPY_TO_HOST, copy);
  } else {
    copy_through_host(copy);
  }
}

void synchronize(kr_device device) {
  const Backend& backend = backend_of(device);
  if (backend.table.stream_wait != nullptr) {
    run_plugin(backend.plugin, [&] {
      return backend.table.stream_wait(backend.table.state, device.index, current_stream(device));
    });
  }
}

}  // namespace keyrail::core
