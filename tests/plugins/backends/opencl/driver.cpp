#include "driver.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "support/scratch_folder.hpp"

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

std::mutex buffers_mutex;
std::map<cl_mem, size_t> buffer_sizes;

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

}  // namespace

Driver& driver() {
  static Driver state{.lacks_float64 = is_set("DRIVER_LACKS_FLOAT64"),
                      .lacks_compiler = is_set("DRIVER_LACKS_COMPILER"),
                      .is_newer = is_set("DRIVER_IS_NEWER"),
                      .refuses_binaries = is_set("DRIVER_REFUSES_BINARIES"),
                      .breaks_sources = is_set("DRIVER_BREAKS_SOURCES")};
  return state;
}

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info name, size_t size, void* value,
                       size_t* size_out) {
  const cl_int status = REAL(clGetDeviceInfo)(id, name, size, value, size_out);
  if ((name == CL_DEVICE_DOUBLE_FP_CONFIG && driver().lacks_float64) ||
      (name == CL_DEVICE_COMPILER_AVAILABLE && driver().lacks_compiler)) {
    std::memset(value, 0, size);
  } else if (name == CL_DRIVER_VERSION && value != nullptr && driver().is_newer) {
    ++*static_cast<char*>(value);
  }
  return status;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint /*count*/, const char** sources,
                                     const size_t* /*lengths*/, cl_int* status) {
  ++driver().programs_compiled;
  std::string source = driver().breaks_sources ? "#error this is the log\n" : sources[0];
  if (driver().lacks_float64) {
    source = "#define double this_device_has_no_double\n" + source;
  }
  const char* start = source.c_str();
  return REAL(clCreateProgramWithSource)(context, 1, &start, nullptr, status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* ids,
                                     const size_t* lengths, const unsigned char** binaries,
                                     cl_int* statuses, cl_int* status) {
  if (driver().refuses_binaries) {
    *status = CL_INVALID_BINARY;
    return nullptr;
  }
  return REAL(clCreateProgramWithBinary)(context, count, ids, lengths, binaries, statuses, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* status) {
  cl_mem buffer = REAL(clCreateBuffer)(context, flags, size, host, status);
  const std::lock_guard lock(buffers_mutex);
  driver().bytes_in_buffers += buffer_sizes[buffer] = size;
  return buffer;
}

cl_int clReleaseMemObject(cl_mem buffer) {
  const std::lock_guard lock(buffers_mutex);
  driver().bytes_in_buffers -= buffer_sizes.at(buffer);
  return REAL(clReleaseMemObject)(buffer);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem* buffers,
                                  cl_mem_migration_flags flags, cl_uint event_count,
                                  const cl_event* events, cl_event* done) {
  const std::lock_guard lock(buffers_mutex);
  if (driver().bytes_in_buffers > driver().capacity) {
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  }
  return REAL(clEnqueueMigrateMemObjects)(queue, count, buffers, flags, event_count, events, done);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t* offsets, const size_t* items, const size_t* group,
                              cl_uint event_count, const cl_event* events, cl_event* done) {
  if (driver().refuses_launches) {
    return CL_OUT_OF_RESOURCES;
  }
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offsets, items, group, event_count,
                                      events, done);
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

kr::Device device() {
  cl_uint platforms = 0;
  if (clGetPlatformIDs(0, nullptr, &platforms) != CL_SUCCESS) {
    std::puts("skipped: this machine has no OpenCL platform");
    std::exit(77);
  }
  return "opencl";
}

doctest::String output_of_case(const std::string& name, const std::vector<std::string>& settings) {
  device();
  const ScratchFolder folder;
  const std::string log = folder.write("log", "");
  std::vector<std::string> words = {"env"};
  words.insert(words.end(), settings.begin(), settings.end());
  words.insert(words.end(), {std::filesystem::read_symlink("/proc/self/exe"), "--no-skip",
                             "--test-case=" + name, "--no-intro"});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  REQUIRE(posix_spawnp(&child, "env", &actions, nullptr, arguments.data(), environ) == 0);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  waitpid(child, &status, 0);

  const std::string output = content_of(log);
  CHECK_MESSAGE(status == 0, output);
  CHECK_MESSAGE(output.find(" 1 passed | 0 failed | ") != std::string::npos, output);
  return output.c_str();
}

// The plugin's events are OpenCL's, and its handles are buffers.
Gate::Gate(kr_stream stream) {
  const kr::Storage storage = kr::Storage::allocate(device(), 1);
  cl_context context = nullptr;
  REQUIRE(clGetMemObjectInfo(static_cast<cl_mem>(storage.handle()), CL_MEM_CONTEXT, sizeof(void*),
                             &context, nullptr) == CL_SUCCESS);
  event_ = reinterpret_cast<kr_event>(clCreateUserEvent(context, nullptr));
  kr::check(device().backend().event_await(device().backend().state, 0, stream, event_));
}

void Gate::open() {
  if (auto* const event = reinterpret_cast<cl_event>(std::exchange(event_, nullptr))) {
    clSetUserEventStatus(event, CL_COMPLETE);
    clReleaseEvent(event);
  }
}
