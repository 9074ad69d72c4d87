#include "runtime/programs.hpp"

#include <algorithm>

namespace keyrail::opencl {
namespace {

// Some drivers compile a kernel again for each size of group.
constexpr size_t usual_group_size = 64;

std::string source_of(std::string_view kernel) {
  const std::map<std::string_view, std::string_view> files = {
#include "kernel_sources.inc"
  };
  return text(files.at("shared.h"), files.at("prelude.cl"), files.at(text(kernel, ".cl")));
}

// Empty if the driver gives none.
std::string binary_of(cl_program program) {
  std::string binary(
      query<size_t>("clGetProgramInfo", clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* place = binary.data();
  verify(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(place), &place, nullptr),
         "clGetProgramInfo");
  return binary;
}

}  // namespace

void Programs::launch(cl_command_queue queue, KernelName name, size_t count,
                      List<Bytes> arguments) {
  const std::lock_guard lock(mutex_);
  const auto& [kernel, group_size] = find(name);
  for (size_t i = 0; i < arguments.size(); ++i) {
    verify(clSetKernelArg(kernel.get(), i, arguments[i].size(), arguments[i].data()),
           "clSetKernelArg");
  }
  const size_t items = (count + group_size - 1) / group_size * group_size;
  verify(clEnqueueNDRangeKernel(queue, kernel.get(), 1, nullptr, &items, &group_size, 0, nullptr,
                                nullptr),
         "clEnqueueNDRangeKernel");
}

const Programs::Kernel& Programs::find(KernelName name) {
  if (const auto found = kernels_.find(name); found != kernels_.end()) {
    return found->second;
  }
  // The kernel keeps its program alive.
  Owned<cl_kernel> kernel =
      create("clCreateKernel", clCreateKernel, build(name).get(), text(name.name).c_str());
  const auto limit = query<size_t>("clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo,
                                   kernel.get(), hardware_.id, CL_KERNEL_WORK_GROUP_SIZE);
  return kernels_[name] = {std::move(kernel), std::min(usual_group_size, limit)};
}

Owned<cl_program> Programs::build(KernelName name) {
  const std::string source = source_of(name.name);
  const std::string options =
      text("-cl-std=CL1.2 -w -D NUMBER_IS_", name.number,
           hardware_.divides_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
  const std::string key = text(hardware_.identity, '\n', options, '\n', source);

  if (const std::optional<std::string> binary = disk_.read(key)) {
    if (Owned<cl_program> program = load(*binary, options)) {
      return program;
    }
  }
  Owned<cl_program> program = compile(source, options);
  if (disk_.is_writable()) {
    warn_on_failure([&] { disk_.write(key, binary_of(program.get())); });
  }
  return program;
}

Owned<cl_program> Programs::compile(const std::string& source, const std::string& options) const {
  const char* start = source.c_str();
  Owned<cl_program> program =
      create("clCreateProgramWithSource", clCreateProgramWithSource, context_, 1, &start, nullptr);
  const cl_int status =
      clBuildProgram(program.get(), 1, &hardware_.id, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail(ErrorKind::device, hardware_.description, " cannot compile a kernel with ", options, ":\n",
         query<std::string>("clGetProgramBuildInfo", clGetProgramBuildInfo, program.get(),
                            hardware_.id, CL_PROGRAM_BUILD_LOG));
  }
  verify(status, "clBuildProgram");
  return program;
}

Owned<cl_program> Programs::load(const std::string& binary, const std::string& options) const {
  const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(
      clCreateProgramWithBinary(context_, 1, &hardware_.id, &size, &start, nullptr, &status));
  if (status == CL_SUCCESS) {
    status = clBuildProgram(program.get(), 1, &hardware_.id, options.c_str(), nullptr, nullptr);
  }
  return status == CL_SUCCESS ? std::move(program) : nullptr;
}

}  // namespace keyrail::opencl
