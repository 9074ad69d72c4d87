/* Tensors and what they are made of. The core allocates storages, names and tensors; others only
 * read them, and never copy one. */
#ifndef KEYRAIL_ABI_TENSOR_H
#define KEYRAIL_ABI_TENSOR_H

#include <keyrail/abi/references.h>
#include <keyrail/abi/status.h>

#define KR_MAX_DIMS 64

/* Numbered as PyTorch's ScalarType. The gaps leave room for the rest, such as 8-bit floats. All
 * stay below 64. */
typedef uint32_t kr_dtype;
enum {
  KR_UINT8 = 0,
  KR_INT8 = 1,
  KR_INT16 = 2,
  KR_INT32 = 3,
  KR_INT64 = 4,
  KR_FLOAT16 = 5,
  KR_FLOAT32 = 6,
  KR_FLOAT64 = 7,
  KR_COMPLEX64 = 9, /* a float32 real part, then an imaginary one */
  KR_COMPLEX128 = 10,
  KR_BOOL = 11,
  KR_BFLOAT16 = 15
};

typedef uint64_t kr_dtype_set;
#define KR_DTYPE_BIT(dtype) (UINT64_C(1) << (dtype))
#define KR_REAL_DTYPES (UINT64_C(0xff) | KR_DTYPE_BIT(KR_BOOL) | KR_DTYPE_BIT(KR_BFLOAT16))
#define KR_COMPLEX_DTYPES (KR_DTYPE_BIT(KR_COMPLEX64) | KR_DTYPE_BIT(KR_COMPLEX128))
/* Those of ABI 1.0. Like the two sets above, it never grows. */
#define KR_ALL_DTYPES (KR_REAL_DTYPES | KR_COMPLEX_DTYPES)

/* Bytes in one element, or 0 for a dtype that these headers do not know. */
static inline size_t kr_dtype_size(kr_dtype dtype) {
  static const uint8_t sizes[16] = {1, 1, 2, 4, 8, 2, 4, 8, 0, 8, 16, 1, 0, 0, 0, 2};
  return dtype < sizeof(sizes) ? sizes[dtype] : 0;
}

/* `backend` is given out at load time, from 1, and never reused. */
typedef struct kr_device {
  uint16_t backend;
  uint16_t index;
} kr_device;

/* Note [Keys]
 * A key marks a step that a call must visit before its kernel. Tensors and threads carry keys, and
 * a thread can exclude them. A call that meets no key goes straight to its kernel. Bits say nothing
 * about order: the core keeps that in a table. Bits with no name here are the core's own. */
typedef uint64_t kr_key_set;
#define KR_KEY_FUNCTION_MODE (UINT64_C(1) << 0) /* on a thread that has entered one */
#define KR_KEY_OVERRIDE (UINT64_C(1) << 1)      /* on a tensor whose type has an `override` */
#define KR_KEY_DISPATCH_MODE (UINT64_C(1) << 2) /* on a thread that has entered one */
#define KR_KEY_WRAPPER (UINT64_C(1) << 3)       /* on a tensor whose type has a `dispatch` */
#define KR_KEY_LAYOUT (UINT64_C(1) << 4)        /* on a tensor that is not strided */
#define KR_PLUGIN_KEYS (~UINT64_C(0xff))        /* given out by kr_api.add_key */

/* Operators and copies refuse to write to it. */
#define KR_STORAGE_READ_ONLY (1U << 0)
/* A model's weight: seldom written, so worth packing. `version` says when to pack it again. */
#define KR_STORAGE_CONSTANT (1U << 1)

typedef struct kr_storage {
  uint32_t struct_size;
  uint32_t flags;
  /* The backend's name for the buffer. An address only under KR_BACKEND_POINTERS, and perhaps NULL
   * if `nbytes` is 0. Read it at each call: a model's plan may put another buffer here. */
  void* handle;
  uint64_t nbytes;
  /* Changed by every operator and copy that writes to this storage, and by
   * kr_api.storage_note_write. Read it atomically if another thread may be writing. */
  uint64_t version;
  kr_device device;
  uint32_t reserved;
} kr_storage;

/* One name for each dimension. Names and their lists are interned for good, so equal names are
 * equal pointers. */
typedef struct kr_names {
  uint32_t struct_size;
  uint32_t count;
  /* NULL stands for the wildcard. */
  const char* const* names;
} kr_names;

/* Row-major with no gaps. Dimensions of size 1 may have any stride. */
#define KR_TENSOR_CONTIGUOUS (1U << 0)

#define KR_LAYOUT_STRIDED 0

/* `type` never changes. `keys` and `names` change with kr_api.tensor_set_keys and tensor_set_names,
 * and the rest with tensor_assign, which operators such as `resize_` and `t_` call. */
typedef struct kr_tensor {
  uint32_t struct_size;
  uint32_t flags;
  /* The one field that others may write, with kr_add_reference. */
  uint64_t references;
  kr_key_set keys;
  kr_dtype dtype;
  kr_device device;
  uint32_t ndim;
  /* KR_LAYOUT_STRIDED, or a number that only this device's backend understands. */
  uint32_t layout;
  /* `ndim` of each, valid until the tensor dies or is assigned to. */
  const int64_t* sizes;
  /* In elements, never negative. */
  const int64_t* strides;
  int64_t numel;
  /* The tensor holds a reference to it. NULL for a wrapper, which has inner tensors instead. */
  kr_storage* storage;
  uint64_t byte_offset;
  /* NULL when every dimension is a wildcard. */
  const kr_names* names;
  /* The subclass, from kr_api.add_type. 0 for a plain tensor. */
  uint32_t type;
  uint32_t reserved;
} kr_tensor;

/* What a new tensor should be. The core copies the sizes and strides. */
typedef struct kr_tensor_desc {
  uint32_t struct_size;
  kr_dtype dtype;
  kr_device device;
  uint32_t ndim;
  const int64_t* sizes;
  /* NULL for row-major. */
  const int64_t* strides;
  uint32_t layout;
  uint32_t type;
} kr_tensor_desc;

#endif
