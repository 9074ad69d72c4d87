// Convolution by cuDNN, with the first engine of its heuristics that is precise enough and
// gives the same result each time.
#include "cudnn_descriptor.hpp"
#include "descriptions.hpp"
#include "session.hpp"

namespace keyrail::cuda {
namespace {

constexpr std::array<int64_t, 3> tensor_ids = {'x', 'w', 'y'};
constexpr int64_t max_engines = 32;
constexpr int64_t max_workspace = int64_t{1} << 30;

struct Plan {
  Descriptor graph;
  Descriptor execution;
  int64_t workspace;
};

cudnnDataType_t type_of(DType dtype) {
  if (is_half(dtype)) {
    return dtype == DType::float16 ? CUDNN_DATA_HALF : CUDNN_DATA_BFLOAT16;
  }
  return dtype == DType::float32 ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
}

Descriptor describe(const CudnnConvolution& problem, const CudnnTensor& tensor, int64_t id) {
  const size_t rank = problem.spatial_rank + 2;
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type_of(problem.dtype))
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, std::span(tensor.sizes).first(rank))
      .set(CUDNN_ATTR_TENSOR_STRIDES, std::span(tensor.strides).first(rank))
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, tensor.alignment)
      .finalize();
}

Descriptor describe_window(const CudnnConvolution& problem) {
  const size_t rank = problem.spatial_rank;
  const DType sums = is_half(problem.dtype) ? DType::float32 : problem.dtype;
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, type_of(sums))
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, problem.spatial_rank)
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, std::span(problem.paddings).first(rank))
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, std::span(problem.paddings).first(rank))
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, std::span(problem.dilations).first(rank))
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, std::span(problem.strides).first(rank))
      .finalize();
}

// The two directions give the same attributes different names.
struct Direction {
  cudnnBackendDescriptorType_t kind;
  Descriptor::Attribute x, w, y, window, alpha, beta;
};

constexpr Direction forward = {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA};
constexpr Direction backward = {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA};

Descriptor describe_operation(const CudnnConvolution& problem) {
  const Direction& names = problem.backward ? backward : forward;
  const auto scale = problem.dtype == DType::float64 ? CUDNN_TYPE_DOUBLE : CUDNN_TYPE_FLOAT;
  return Descriptor(names.kind)
      .set(names.x, describe(problem, problem.x, tensor_ids[0]))
      .set(names.w, describe(problem, problem.w, tensor_ids[1]))
      .set(names.y, describe(problem, problem.y, tensor_ids[2]))
      .set(names.window, describe_window(problem))
      .set(names.alpha, scale, gpu::constant_of(1, problem.dtype))
      .set(names.beta, scale, gpu::constant_of(0, problem.dtype));
}

// Tensor cores take float32 only as TF32.
bool is_faithful(const Descriptor& configuration, DType dtype) {
  const auto engine =
      configuration.read(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
  std::array<cudnnBackendNumericalNote_t, CUDNN_NUMERICAL_NOTE_TYPE_COUNT> notes{};
  const int64_t count = engine.at(0).read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                          CUDNN_TYPE_NUMERICAL_NOTE, notes.size(), notes.data());
  return std::none_of(notes.begin(), notes.begin() + count, [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
           note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && dtype == DType::float32 && !allows_tf32());
  });
}

std::vector<Descriptor> configurations_of(const Descriptor& graph, cudnnBackendHeurMode_t mode) {
  Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristics.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
  if (!heuristics.finalize_if_supported()) {
    return {};
  }
  return heuristics.read(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                         max_engines);
}

std::unique_ptr<Plan> make_plan(cudnnHandle_t handle, const CudnnConvolution& problem) {
  Descriptor operation = describe_operation(problem);
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  if (!operation.finalize_if_supported() ||
      !graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)
           .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle)
           .finalize_if_supported()) {
    return nullptr;
  }

  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    for (const Descriptor& configuration : configurations_of(graph, mode)) {
      Plan plan{graph, Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR), 0};
      plan.execution.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle)
          .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
      if (!is_faithful(configuration, problem.dtype) || !plan.execution.finalize_if_supported()) {
        continue;
      }
      plan.execution.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1,
                          &plan.workspace);
      if (plan.workspace <= max_workspace) {
        return std::make_unique<Plan>(std::move(plan));
      }
    }
  }
  return nullptr;
}

}  // namespace
}  // namespace keyrail::cuda

namespace keyrail::gpu {

bool libraries::convolve(Queue& queue, const Convolution& convolution) {
  using namespace cuda;
  const Cudnn* const cudnn = Cudnn::get();
  const std::optional<CudnnConvolution> problem = cudnn_convolution_of(convolution);
  if (cudnn == nullptr || !problem) {
    return false;
  }
  auto& session = Session<cudnnHandle_t, CudnnConvolution, Plan>::of(queue);
  const std::lock_guard lock(session.mutex);
  if (session.handle == nullptr) {
    cudnn->check(cudnn->create_handle(&session.handle));
  }
  cudnn->check(
      cudnn->set_stream(session.handle, reinterpret_cast<cudaStream_t>(queue.native_stream())));
  const Plan* const plan =
      session.plans.find(*problem, [&] { return make_plan(session.handle, *problem); });
  if (plan == nullptr) {
    return false;
  }

  std::array<void*, 3> addresses = {convolution.input.bytes(), convolution.weight.bytes(),
                                    convolution.out.bytes()};
  if (problem->backward) {
    std::swap(addresses[0], addresses[2]);
  }
  Descriptor data(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  data.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, tensor_ids)
      .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, 3, addresses.data())
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, queue.scratch(plan->workspace))
      .finalize();
  cudnn->check(cudnn->execute(session.handle, plan->execution.raw(), data.raw()));
  return true;
}

}  // namespace keyrail::gpu
