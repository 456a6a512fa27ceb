// The part of cuBLASLt that works without a driver is NVIDIA's own, and so are its refusals.

#include <cublasLt.h>

#include "real.h"

namespace {

cublasStatus_t noted(const char *function, cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
        mock::trace({"refusal", function + std::string(": ") + cublasLtGetStatusName(status)});
    return status;
}

}  // namespace

#define FORWARD(function, parameters, arguments) \
    cublasStatus_t function parameters { return noted(#function, REAL(function) arguments); }

#define FORWARD_USE_OF(Kind, Attribute)                                                                             \
    FORWARD(cublasLt##Kind##Destroy, (cublasLt##Kind##_t destroyed), (destroyed))                                   \
    FORWARD(cublasLt##Kind##SetAttribute, (cublasLt##Kind##_t of, Attribute name, const void *value, size_t bytes), \
            (of, name, value, bytes))

size_t cublasLtGetVersion() { return REAL(cublasLtGetVersion)(); }
const char *cublasLtGetStatusName(cublasStatus_t status) { return REAL(cublasLtGetStatusName)(status); }
const char *cublasLtGetStatusString(cublasStatus_t status) { return REAL(cublasLtGetStatusString)(status); }

FORWARD(cublasLtMatrixLayoutCreate,
        (cublasLtMatrixLayout_t * made, cudaDataType type, uint64_t rows, uint64_t columns, int64_t stride),
        (made, type, rows, columns, stride))
FORWARD(cublasLtMatmulDescCreate, (cublasLtMatmulDesc_t * made, cublasComputeType_t sums, cudaDataType_t scales),
        (made, sums, scales))
FORWARD(cublasLtMatmulPreferenceCreate, (cublasLtMatmulPreference_t * made), (made))

FORWARD_USE_OF(MatrixLayout, cublasLtMatrixLayoutAttribute_t)
FORWARD_USE_OF(MatmulDesc, cublasLtMatmulDescAttributes_t)
FORWARD_USE_OF(MatmulPreference, cublasLtMatmulPreferenceAttributes_t)
