// Matrix products by cuBLASLt.
#include <cublasLt.h>

#include "descriptions.hpp"
#include "library.hpp"
#include "session.hpp"

namespace keyrail::cuda {
namespace {

struct Functions {
  Library library{text("libcublasLt.so.", CUBLAS_VER_MAJOR)};
  decltype(&cublasLtGetStatusString) explain = KEYRAIL_FIND(library, cublasLtGetStatusString);
  decltype(&cublasLtCreate) create = KEYRAIL_FIND(library, cublasLtCreate);
  decltype(&cublasLtMatmulDescInit_internal) start_operation =
      KEYRAIL_FIND(library, cublasLtMatmulDescInit_internal);
  decltype(&cublasLtMatmulDescSetAttribute) set_in_operation =
      KEYRAIL_FIND(library, cublasLtMatmulDescSetAttribute);
  decltype(&cublasLtMatrixLayoutInit_internal) start_layout =
      KEYRAIL_FIND(library, cublasLtMatrixLayoutInit_internal);
  decltype(&cublasLtMatrixLayoutSetAttribute) set_in_layout =
      KEYRAIL_FIND(library, cublasLtMatrixLayoutSetAttribute);
  decltype(&cublasLtMatmulPreferenceInit_internal) start_preference =
      KEYRAIL_FIND(library, cublasLtMatmulPreferenceInit_internal);
  decltype(&cublasLtMatmulPreferenceSetAttribute) set_in_preference =
      KEYRAIL_FIND(library, cublasLtMatmulPreferenceSetAttribute);
  decltype(&cublasLtMatmulAlgoGetHeuristic) choose =
      KEYRAIL_FIND(library, cublasLtMatmulAlgoGetHeuristic);
  decltype(&cublasLtMatmul) multiply = KEYRAIL_FIND(library, cublasLtMatmul);
};

const Functions* functions() {
  static const auto* const opened = open_library<Functions>("cublas");
  return opened;
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) [[unlikely]] {
    fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorKind::memory : ErrorKind::device,
         "cuBLASLt failed: ", functions()->explain(status));
  }
}

bool is_supported(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) {
    return false;
  }
  check(status);
  return true;
}

template <class Object, class Attribute, class Value>
void set(cublasStatus_t (*setter)(Object*, Attribute, const void*, size_t), Object& object,
         Attribute attribute, const Value& value) {
  check(setter(&object, attribute, &value, sizeof(Value)));  // NOLINT(bugprone-sizeof-expression)
}

// The descriptors are held by value, and own nothing.
struct Plan {
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t a;
  cublasLtMatrixLayoutOpaque_t b;
  cublasLtMatrixLayoutOpaque_t d;
  cublasLtMatmulHeuristicResult_t choice;
};

cudaDataType type_of(DType dtype) {
  if (is_half(dtype)) {
    return dtype == DType::float16 ? CUDA_R_16F : CUDA_R_16BF;
  }
  return dtype == DType::float32 ? CUDA_R_32F : CUDA_R_64F;
}

void describe(cublasLtMatrixLayoutOpaque_t& layout, const Gemm& gemm, const Stored& stored) {
  const Functions& lt = *functions();
  check(lt.start_layout(&layout, sizeof(layout), type_of(gemm.dtype), stored.rows, stored.columns,
                        stored.leading));
  set(lt.set_in_layout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
      static_cast<int32_t>(gemm.batch));
  set(lt.set_in_layout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stored.batch_stride);
}

void describe(cublasLtMatmulDescOpaque_t& operation, const Gemm& gemm) {
  const Functions& lt = *functions();
  const bool is_double = gemm.dtype == DType::float64;
  const bool rounds = gemm.dtype == DType::float32 && allows_tf32();
  const cublasComputeType_t single = rounds ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  check(lt.start_operation(&operation, sizeof(operation), is_double ? CUBLAS_COMPUTE_64F : single,
                           is_double ? CUDA_R_64F : CUDA_R_32F));
  set(lt.set_in_operation, operation, CUBLASLT_MATMUL_DESC_TRANSA,
      gemm.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(lt.set_in_operation, operation, CUBLASLT_MATMUL_DESC_TRANSB,
      gemm.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(lt.set_in_operation, operation, CUBLASLT_MATMUL_DESC_EPILOGUE,
      gemm.has_bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT);
}

void describe(cublasLtMatmulPreferenceOpaque_t& preference, const Gemm& gemm) {
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    set(functions()->set_in_preference, preference, attribute, value);
  };
  check(functions()->start_preference(&preference, sizeof(preference)));
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{32} << 20);
  // Partial sums are never rounded to a 16-bit float.
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         uint32_t{is_half(gemm.dtype) ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE
                                      : CUBLASLT_REDUCTION_SCHEME_MASK});
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, gemm.a.alignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, gemm.b.alignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, gemm.d.alignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, gemm.d.alignment);
}

void set_bias(Plan& plan, const void* bias) {
  set(functions()->set_in_operation, plan.operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
}

std::unique_ptr<Plan> make_plan(cublasLtHandle_t handle, const Gemm& gemm, const void* bias) {
  auto plan = std::make_unique<Plan>();
  describe(plan->operation, gemm);
  set_bias(*plan, bias);
  describe(plan->a, gemm, gemm.a);
  describe(plan->b, gemm, gemm.b);
  describe(plan->d, gemm, gemm.d);
  cublasLtMatmulPreferenceOpaque_t preference;
  describe(preference, gemm);

  int found = 0;
  const cublasStatus_t status =
      functions()->choose(handle, &plan->operation, &plan->a, &plan->b, &plan->d, &plan->d,
                          &preference, 1, &plan->choice, &found);
  return is_supported(status) && found > 0 ? std::move(plan) : nullptr;
}

bool fits_in_32_bits(const Gemm& gemm) {
  return std::max({gemm.batch, gemm.a.leading, gemm.a.columns, gemm.b.leading, gemm.b.columns}) <=
         INT32_MAX;
}

}  // namespace
}  // namespace keyrail::cuda

namespace keyrail::gpu {

bool libraries::multiply(Queue& queue, const Product& product) {
  using namespace cuda;
  const Gemm gemm = gemm_of(product);
  if (functions() == nullptr || !fits_in_32_bits(gemm)) {
    return false;
  }
  auto& session = Session<cublasLtHandle_t, Gemm, Plan>::of(queue);
  const std::lock_guard lock(session.mutex);
  if (session.handle == nullptr) {
    cuda::check(functions()->create(&session.handle));
  }
  const void* const bias = gemm.has_bias ? product.addend.data : nullptr;
  Plan* const plan =
      session.plans.find(gemm, [&] { return make_plan(session.handle, gemm, bias); });
  if (plan == nullptr) {
    return false;
  }

  set_bias(*plan, bias);
  const Constant alpha = constant_of(product.alpha, product.dtype);
  const Constant beta =
      constant_of(product.addend.data == product.out ? product.beta : 0, product.dtype);
  const size_t workspace = plan->choice.workspaceSize;
  return is_supported(functions()->multiply(
      session.handle, &plan->operation, &alpha, product.right.data, &plan->a, product.left.data,
      &plan->b, &beta, product.out, &plan->d, product.out, &plan->d, &plan->choice.algo,
      queue.scratch(workspace), workspace, reinterpret_cast<cudaStream_t>(queue.native_stream())));
}

}  // namespace keyrail::gpu
