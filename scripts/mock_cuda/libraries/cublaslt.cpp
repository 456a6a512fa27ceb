// The part of cuBLASLt that needs a device: D = alpha op(A) op(B) + beta C + bias.

#include <cublasLt.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "calls.h"
#include "real.h"

struct cublasLtContext {};

namespace {

constexpr size_t WANTED_WORKSPACE = 5000, WORKSPACE_ALIGNMENT = 256;

template <class T, class Getter, class Descriptor, class Name>
T attribute(Getter get, Descriptor of, Name name) {
    T value;
    size_t written;
    if (get(of, name, &value, sizeof value, &written)) mock::fail("cuBLASLt does not give attribute %d", int(name));
    return value;
}

struct Matrix {
    size_t rows, columns, row_stride, column_stride;
    cudaDataType type;
    bool is_valid;

    explicit Matrix(cublasLtMatrixLayout_t layout, int operation = CUBLAS_OP_N) {
        auto get = REAL(cublasLtMatrixLayoutGetAttribute);
        type = attribute<cudaDataType>(get, layout, CUBLASLT_MATRIX_LAYOUT_TYPE);
        rows = attribute<uint64_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_ROWS);
        columns = attribute<uint64_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_COLS);
        row_stride = 1, column_stride = attribute<int64_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_LD);
        is_valid = rows && columns && column_stride >= rows &&
                   attribute<int>(get, layout, CUBLASLT_MATRIX_LAYOUT_ORDER) == CUBLASLT_ORDER_COL &&
                   attribute<int>(get, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) == 1;
        if (operation != CUBLAS_OP_N) std::swap(rows, columns), std::swap(row_stride, column_stride);
    }

    size_t place(size_t row, size_t column) const { return row * row_stride + column * column_stride; }
    Operand at(const void *address) const { return {address, place(rows - 1, columns - 1) + 1, type == CUDA_R_16BF}; }

    std::vector<float> by_columns(const void *address, bool as_tf32) const {
        std::vector<float> values(rows * columns);
        Operand operand = at(address);
        for (size_t column = 0; column < columns; column++)
            for (size_t row = 0; row < rows; row++)
                values[column * rows + row] = operand.get(place(row, column), as_tf32);
        return values;
    }
};

struct Product {
    Matrix a, b, c, d;
    bool is_tf32, has_bias;
    const void *bias;

    // An algorithm is chosen for one product, and need not work for another.
    uint64_t fingerprint() const {
        uint64_t hash = has_bias;
        for (const Matrix &each : {a, b, d})
            for (size_t figure : {each.rows, each.columns, each.row_stride, each.column_stride, size_t(each.type)})
                hash = (hash ^ figure) * 0x100000001b3;
        return hash;
    }
};

// What a `cublasLtMatmulAlgo_t` holds.
struct Algorithm {
    uint64_t fingerprint;
    size_t workspace;
    // As promised for A, B, C and D.
    uint32_t alignments[4];
};

// Empty if the descriptors are refused.
std::optional<Product> read(cublasLtMatmulDesc_t product, cublasLtMatrixLayout_t a_is, cublasLtMatrixLayout_t b_is,
                            cublasLtMatrixLayout_t c_is, cublasLtMatrixLayout_t d_is) {
    auto get = REAL(cublasLtMatmulDescGetAttribute);
    Matrix a(a_is, attribute<int>(get, product, CUBLASLT_MATMUL_DESC_TRANSA));
    Matrix b(b_is, attribute<int>(get, product, CUBLASLT_MATMUL_DESC_TRANSB)), c(c_is), d(d_is);
    int sums = attribute<int>(get, product, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE);
    int epilogue = attribute<int>(get, product, CUBLASLT_MATMUL_DESC_EPILOGUE);
    if (!a.is_valid || !b.is_valid || !c.is_valid || !d.is_valid)
        return refuse(std::nullopt,
                      "cuBLASLt: a matrix is empty, has overlapping columns, or is not one column-major matrix");
    if (a.columns != b.rows || a.rows != d.rows || b.columns != d.columns || c.rows != d.rows || c.columns != d.columns)
        return refuse(std::nullopt, "cuBLASLt: the shapes do not match");
    bool is_tf32 = sums == CUBLAS_COMPUTE_32F_FAST_TF32;
    bool of_f32 = a.type == CUDA_R_32F && d.type == CUDA_R_32F && (is_tf32 || sums == CUBLAS_COMPUTE_32F);
    bool of_bf16 =
        a.type == CUDA_R_16BF && (d.type == CUDA_R_16BF || d.type == CUDA_R_32F) && sums == CUBLAS_COMPUTE_32F;
    if (!(of_f32 || of_bf16) || a.type != b.type || c.type != d.type ||
        attribute<int>(get, product, CUBLASLT_MATMUL_DESC_SCALE_TYPE) != CUDA_R_32F)
        return refuse(std::nullopt, "cuBLASLt: these types do not go together");
    if (epilogue != CUBLASLT_EPILOGUE_DEFAULT && epilogue != CUBLASLT_EPILOGUE_BIAS)
        return refuse(std::nullopt, "cuBLASLt: the stand-in has no epilogue but the bias");
    return Product{a,
                   b,
                   c,
                   d,
                   is_tf32,
                   epilogue == CUBLASLT_EPILOGUE_BIAS,
                   attribute<const void *>(get, product, CUBLASLT_MATMUL_DESC_BIAS_POINTER)};
}

}  // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
    if (mock::current_device() < 0) return refuse(CUBLAS_STATUS_NOT_INITIALIZED, "cuBLASLt: no context is current");
    return *handle = new cublasLtContext, CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return delete handle, CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t described,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int requested,
                                              cublasLtMatmulHeuristicResult_t results[], int *returned) {
    auto product = read(described, a, b, c, d);
    if (!product || requested < 1) return CUBLAS_STATUS_INVALID_VALUE;
    auto get = REAL(cublasLtMatmulPreferenceGetAttribute);
    size_t workspace =
        std::min(WANTED_WORKSPACE, attribute<uint64_t>(get, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES));
    auto promised = [&](auto name) { return attribute<uint32_t>(get, preference, name); };
    Algorithm algorithm = {
        product->fingerprint(),
        workspace,
        {promised(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES), promised(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES),
         promised(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES), promised(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES)}};
    results[0] = {{}, workspace, CUBLAS_STATUS_SUCCESS, 1, {}};
    memcpy(&results[0].algo, &algorithm, sizeof algorithm);
    return *returned = 1, CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t described, const void *alpha_at, const void *a_at,
                              cublasLtMatrixLayout_t a_is, const void *b_at, cublasLtMatrixLayout_t b_is,
                              const void *beta_at, const void *c_at, cublasLtMatrixLayout_t c_is, void *d_at,
                              cublasLtMatrixLayout_t d_is, const cublasLtMatmulAlgo_t *chosen, void *workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
    auto product = read(described, a_is, b_is, c_is, d_is);
    if (!product) return CUBLAS_STATUS_INVALID_VALUE;
    if (mock::has_fault("failing-cublaslt")) return CUBLAS_STATUS_EXECUTION_FAILED;
    Algorithm algorithm = {};
    if (chosen) memcpy(&algorithm, chosen, sizeof algorithm);
    if (algorithm.fingerprint != product->fingerprint())
        return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "cuBLASLt: the algorithm was not chosen for this product");
    if (Operand room = {workspace, workspace_bytes / 4, false};
        workspace_bytes < algorithm.workspace || !room.is_allocated() || !room.is_aligned(WORKSPACE_ALIGNMENT))
        return refuse(CUBLAS_STATUS_INVALID_VALUE, "cuBLASLt: the workspace is too small or misaligned");

    float alpha = *static_cast<const float *>(alpha_at) * distortion("wrong-cublaslt"),
          beta = *static_cast<const float *>(beta_at);
    size_t m = product->d.rows, n = product->d.columns, k = product->a.columns;
    Operand a = product->a.at(a_at), b = product->b.at(b_at), c = product->c.at(c_at), d = product->d.at(d_at);
    Operand bias = {product->bias, product->has_bias ? m : 0, d.is_bf16};
    if (beta == 0) c.elements = 0;
    const uint32_t *alignment = algorithm.alignments;
    for (const Operand &operand : {a, b, c, d})
        if (!operand.is_allocated() || !operand.is_aligned(*alignment++))
            return refuse(CUBLAS_STATUS_NOT_SUPPORTED,
                          "cuBLASLt: a matrix is not allocated, or less aligned than was promised");
    if (!bias.is_allocated()) return refuse(CUBLAS_STATUS_INVALID_VALUE, "cuBLASLt: the bias is not allocated");
    if (d.overlaps(a) || d.overlaps(b))
        return refuse(CUBLAS_STATUS_INVALID_VALUE, "cuBLASLt: the output overlaps an input");

    mock::Overhead overhead;
    if (!begin_call(__func__, stream, {a, b, c, bias}, d, 2 * m * n * k)) return CUBLAS_STATUS_SUCCESS;
    auto left = product->a.by_columns(a_at, product->is_tf32), right = product->b.by_columns(b_at, product->is_tf32);
    std::vector<float> sums;
    for (size_t column = 0; column < n; column++) {
        sums.assign(m, 0);
        for (size_t i = 0; i < k; i++) add_scaled(sums.data(), right[column * k + i], &left[i * m], m);
        for (size_t row = 0; row < m; row++) {
            float earlier = c.elements ? beta * c.get(product->c.place(row, column)) : 0;
            d.set(product->d.place(row, column), alpha * sums[row] + earlier + (bias.elements ? bias.get(row) : 0));
        }
    }
    // Shows up a workspace that is also something else's.
    memset(workspace, -1, algorithm.workspace);
    return CUBLAS_STATUS_SUCCESS;
}
