/* Reads and writes tensors as .npy and .safetensors files. Part of libkeyrail_model. Failures set
 * the thread's last error, whose message starts with the file's path. Ownership follows
 * <keyrail/keyrail.h>. Any thread may call these. */
#ifndef KEYRAIL_TENSOR_FILES_H
#define KEYRAIL_TENSOR_FILES_H

#include <keyrail/keyrail.h>

/* The content of a file that was read. It never changes, so threads may share it. */
typedef struct kr_tensor_file kr_tensor_file;

typedef uint32_t kr_file_format;
enum { KR_FORMAT_NPY = 0, KR_FORMAT_SAFETENSORS = 1 };

/* It lies in arrays, so it never grows. It borrows both fields: retain a tensor to keep it. */
typedef struct kr_file_tensor {
  const char* name;
  kr_tensor* tensor;
} kr_file_tensor;

/* Tells the format by the content. Tensors are on the host, mapped from the file where they can be.
 * They may outlive `out`, and writes to them never reach the file. While they live the file may be
 * removed or renamed over, but not written to. `out` is owned, and NULL after a failure. */
KR_EXPORT kr_status kr_tensor_file_read(const char* path, kr_tensor_file** out);
/* Takes NULL. */
KR_EXPORT void kr_tensor_file_release(kr_tensor_file* file);

/* These three cannot fail, and take no NULL. */
KR_EXPORT kr_file_format kr_tensor_file_format(const kr_tensor_file* file);
/* Both arrays are sorted by name and borrowed from `file`. A .npy file's one tensor is named "". */
KR_EXPORT const kr_file_tensor* kr_tensor_file_tensors(const kr_tensor_file* file, size_t* count);
KR_EXPORT const kr_option* kr_tensor_file_metadata(const kr_tensor_file* file, size_t* count);

/* Both take tensors on any device and with any strides. They replace `path` atomically: after a
 * failure it is as it was, and nothing else is left behind. */
KR_EXPORT kr_status kr_write_npy(const char* path, kr_tensor* tensor);
KR_EXPORT kr_status kr_write_safetensors(const char* path, const kr_file_tensor* tensors,
                                         size_t count, const kr_option* metadata,
                                         size_t metadata_count);
/* Fails if `path` could not be written now. Changes nothing. For use before long work. */
KR_EXPORT kr_status kr_check_writable(const char* path);

static_assert(offsetof(kr_file_tensor, tensor) == 8, "kr_file_tensor.tensor");
static_assert(sizeof(kr_file_tensor) == 16, "a file's tensors lie in an array");

#endif
