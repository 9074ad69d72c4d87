#include "runtime/api.hpp"

namespace keyrail::opencl {
namespace {

// For the errors that are not the caller's fault. The others are known by their numbers.
std::string_view meaning_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
      return ": the device is not available";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return ": the device is out of memory";
    case CL_OUT_OF_RESOURCES:
      return ": the device is out of resources";
    case CL_OUT_OF_HOST_MEMORY:
      return ": the driver is out of host memory";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return ": earlier work failed";
    default:
      return "";
  }
}

void released(cl_int status, std::string_view function) noexcept {
  warn_on_failure([&] { verify(status, function); });
}

}  // namespace

void verify(cl_int status, std::string_view function) {
  if (status != CL_SUCCESS) {
    const bool is_memory =
        status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
    fail(is_memory ? ErrorKind::memory : ErrorKind::device, function, " failed with OpenCL error ",
         status, meaning_of(status));
  }
}

void Release::operator()(cl_context context) const noexcept {
  released(clReleaseContext(context), "clReleaseContext");
}

void Release::operator()(cl_command_queue queue) const noexcept {
  released(clReleaseCommandQueue(queue), "clReleaseCommandQueue");
}

void Release::operator()(cl_mem buffer) const noexcept {
  released(clReleaseMemObject(buffer), "clReleaseMemObject");
}

void Release::operator()(cl_event event) const noexcept {
  released(clReleaseEvent(event), "clReleaseEvent");
}

void Release::operator()(cl_program program) const noexcept {
  released(clReleaseProgram(program), "clReleaseProgram");
}

void Release::operator()(cl_kernel kernel) const noexcept {
  released(clReleaseKernel(kernel), "clReleaseKernel");
}

}  // namespace keyrail::opencl
