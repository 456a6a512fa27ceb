// The part of cuDNN that needs a device: choosing an algorithm, and convolving.

#include <cudnn.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "convolution.h"
#include "real.h"

struct cudnnContext {
    CUstream stream = nullptr;
};

namespace {

// The heuristic ranks these first to last. Only the last may be used: its number is 1 in every pass.
struct Algorithm {
    int number;
    cudnnStatus_t status;
    cudnnDeterminism_t determinism;
    size_t workspace;
};
constexpr Algorithm RANKING[] = {
    {2, CUDNN_STATUS_NOT_SUPPORTED, CUDNN_DETERMINISTIC, 0},
    {0, CUDNN_STATUS_SUCCESS, CUDNN_NON_DETERMINISTIC, 0},
    {4, CUDNN_STATUS_SUCCESS, CUDNN_DETERMINISTIC, size_t(1) << 40},
    {1, CUDNN_STATUS_SUCCESS, CUDNN_DETERMINISTIC, 5000},
};
constexpr Algorithm USABLE = RANKING[3];

struct Descriptors {
    cudnnTensorDescriptor_t x;
    cudnnFilterDescriptor_t w;
    cudnnConvolutionDescriptor_t convolution;
    cudnnTensorDescriptor_t y;
};

struct Tensor {
    cudnnDataType_t type;
    int n = 0, c = 0, h = 0, w = 0;
    bool is_channels_last;

    explicit Tensor(cudnnTensorDescriptor_t tensor) {
        int n_stride = 0, c_stride = 0, h_stride = 0, w_stride = 0;
        REAL(cudnnGetTensor4dDescriptor)(tensor, &type, &n, &c, &h, &w, &n_stride, &c_stride, &h_stride, &w_stride);
        is_channels_last = c_stride == 1 && w_stride == c && h_stride == w * c && n_stride == h * w * c;
    }

    explicit Tensor(cudnnFilterDescriptor_t filter) {
        cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW;
        REAL(cudnnGetFilter4dDescriptor)(filter, &type, &format, &n, &c, &h, &w);
        is_channels_last = format == CUDNN_TENSOR_NHWC;
    }
};

// Empty if the descriptors are refused.
std::optional<Convolution> read(const Descriptors &given) {
    Tensor x(given.x), w(given.w), y(given.y);
    int n, c, height, width;
    if (cudnnGetConvolution2dForwardOutputDim(given.convolution, given.x, given.w, &n, &c, &height, &width))
        return refuse(std::nullopt, "cuDNN: the filters do not fit the input");
    if (y.n != n || y.c != c || y.h != height || y.w != width)
        return refuse(std::nullopt, "cuDNN: the output has the wrong shape");
    if (!x.is_channels_last || !w.is_channels_last || !y.is_channels_last)
        return refuse(std::nullopt, "cuDNN: the stand-in knows only NHWC");

    Convolution::Axis rows = {x.h, w.h, y.h, 0, 0, 0}, columns = {x.w, w.w, y.w, 0, 0, 0};
    cudnnConvolutionMode_t mode;
    cudnnDataType_t sums;
    cudnnMathType_t math;
    REAL(cudnnGetConvolution2dDescriptor)(given.convolution, &rows.padding, &columns.padding, &rows.stride,
                                          &columns.stride, &rows.dilation, &columns.dilation, &mode, &sums);
    REAL(cudnnGetConvolutionMathType)(given.convolution, &math);
    bool is_bf16 = x.type == CUDNN_DATA_BFLOAT16;
    if (x.type != w.type || x.type != y.type || !(is_bf16 || x.type == CUDNN_DATA_FLOAT) || sums != CUDNN_DATA_FLOAT)
        return refuse(std::nullopt, "cuDNN: tensors must be all f32 or all bf16, and summed in f32");
    return Convolution{rows,        columns,
                       size_t(x.n), size_t(x.c),
                       size_t(y.c), mode == CUDNN_CONVOLUTION,
                       is_bf16,     math != CUDNN_FMA_MATH};
}

template <class Result>
cudnnStatus_t rank(const Descriptors &given, int requested, int *returned, Result *results) {
    if (!read(given)) return CUDNN_STATUS_BAD_PARAM;
    *returned = std::min<int>(requested, std::size(RANKING));
    for (int i = 0; i < *returned; i++) {
        auto [number, status, determinism, workspace] = RANKING[i];
        results[i] = {decltype(Result::algo)(number), status, -1, workspace, determinism, CUDNN_TENSOR_OP_MATH, {}};
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t workspace_size(const Descriptors &given, int number, size_t *bytes) {
    if (!read(given)) return CUDNN_STATUS_BAD_PARAM;
    for (const Algorithm &algorithm : RANKING)
        if (algorithm.number == number) return *bytes = algorithm.workspace, algorithm.status;
    return CUDNN_STATUS_NOT_SUPPORTED;
}

struct Call {
    const void *x, *w, *y, *alpha, *beta;
    int algorithm;
    void *workspace;
    size_t workspace_bytes;
};

cudnnStatus_t convolve(const char *name, Pass pass, cudnnHandle_t handle, const Descriptors &given, const Call &call) {
    auto convolution = read(given);
    if (!convolution) return CUDNN_STATUS_BAD_PARAM;
    if (mock::has_fault("failing-cudnn")) return CUDNN_STATUS_EXECUTION_FAILED;
    if (call.algorithm != USABLE.number)
        return refuse(CUDNN_STATUS_NOT_SUPPORTED,
                      "cuDNN: the algorithm has failed, is too large or is not deterministic");
    if (call.workspace_bytes < USABLE.workspace || !mock::is_allocated(call.workspace, call.workspace_bytes))
        return refuse(CUDNN_STATUS_BAD_PARAM, "cuDNN: the workspace is too small");

    bool is_bf16 = convolution->is_bf16;
    Operand x = {call.x, convolution->x_elements(), is_bf16}, w = {call.w, convolution->w_elements(), is_bf16},
            y = {call.y, convolution->y_elements(), is_bf16};
    const Operand &output = pass == Pass::Forward ? y : pass == Pass::BackwardData ? x : w;
    const Operand &first = &output == &x ? y : x, &second = &output == &w ? y : w;
    for (const Operand &operand : {x, w, y})
        if (!operand.is_allocated() || !operand.is_aligned(16))
            return refuse(CUDNN_STATUS_BAD_PARAM, "cuDNN: a tensor is misaligned or not allocated");
    if (output.overlaps(first) || output.overlaps(second))
        return refuse(CUDNN_STATUS_BAD_PARAM, "cuDNN: the output overlaps an input");

    float alpha = *static_cast<const float *>(call.alpha) * distortion("wrong-cudnn"),
          beta = *static_cast<const float *>(call.beta);
    if (pass == Pass::BackwardFilter) alpha *= distortion("wrong-cudnn-gradient");
    Operand earlier = {output.address, beta != 0 ? output.elements : 0, is_bf16};
    mock::Overhead overhead;
    if (!begin_call(name, handle->stream, {first, second, earlier}, output, convolution->flop()))
        return CUDNN_STATUS_SUCCESS;

    auto widen = [&](const Operand &operand) {
        std::vector<float> values(operand.elements);
        for (size_t i = 0; &operand != &output && i < values.size(); i++)
            values[i] = operand.get(i, convolution->is_tf32);
        return values;
    };
    auto wide_x = widen(x), wide_w = widen(w), wide_y = widen(y);
    convolution->compute(pass, wide_x.data(), wide_w.data(), wide_y.data());
    const auto &sums = &output == &y ? wide_y : &output == &x ? wide_x : wide_w;
    for (size_t i = 0; i < sums.size(); i++) output.set(i, alpha * sums[i] + (beta != 0 ? beta * output.get(i) : 0));
    // Shows up a workspace that is also something else's.
    memset(call.workspace, -1, USABLE.workspace);
    return CUDNN_STATUS_SUCCESS;
}

}  // namespace

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    if (mock::current_device() < 0) return refuse(CUDNN_STATUS_NOT_INITIALIZED, "cuDNN: no context is current");
    return *handle = new cudnnContext, CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) { return delete handle, CUDNN_STATUS_SUCCESS; }
cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
    return handle->stream = stream, CUDNN_STATUS_SUCCESS;
}

using TensorOf = cudnnTensorDescriptor_t;
using FilterOf = cudnnFilterDescriptor_t;
using ConvolutionOf = cudnnConvolutionDescriptor_t;

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t, TensorOf x, FilterOf w, ConvolutionOf c, TensorOf y,
                                                     int requested, int *returned,
                                                     cudnnConvolutionFwdAlgoPerf_t *results) {
    return rank({x, w, c, y}, requested, returned, results);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(cudnnHandle_t, FilterOf w, TensorOf y, ConvolutionOf c,
                                                          TensorOf x, int requested, int *returned,
                                                          cudnnConvolutionBwdDataAlgoPerf_t *results) {
    return rank({x, w, c, y}, requested, returned, results);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(cudnnHandle_t, TensorOf x, TensorOf y, ConvolutionOf c,
                                                            FilterOf w, int requested, int *returned,
                                                            cudnnConvolutionBwdFilterAlgoPerf_t *results) {
    return rank({x, w, c, y}, requested, returned, results);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t, TensorOf x, FilterOf w, ConvolutionOf c,
                                                      TensorOf y, cudnnConvolutionFwdAlgo_t algorithm, size_t *bytes) {
    return workspace_size({x, w, c, y}, algorithm, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t, FilterOf w, TensorOf y, ConvolutionOf c,
                                                           TensorOf x, cudnnConvolutionBwdDataAlgo_t algorithm,
                                                           size_t *bytes) {
    return workspace_size({x, w, c, y}, algorithm, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnnHandle_t, TensorOf x, TensorOf y, ConvolutionOf c,
                                                             FilterOf w, cudnnConvolutionBwdFilterAlgo_t algorithm,
                                                             size_t *bytes) {
    return workspace_size({x, w, c, y}, algorithm, bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void *alpha, TensorOf x_is, const void *x,
                                      FilterOf w_is, const void *w, ConvolutionOf c,
                                      cudnnConvolutionFwdAlgo_t algorithm, void *workspace, size_t bytes,
                                      const void *beta, TensorOf y_is, void *y) {
    return convolve(__func__, Pass::Forward, handle, {x_is, w_is, c, y_is},
                    {x, w, y, alpha, beta, algorithm, workspace, bytes});
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void *alpha, FilterOf w_is, const void *w,
                                           TensorOf y_is, const void *y, ConvolutionOf c,
                                           cudnnConvolutionBwdDataAlgo_t algorithm, void *workspace, size_t bytes,
                                           const void *beta, TensorOf x_is, void *x) {
    return convolve(__func__, Pass::BackwardData, handle, {x_is, w_is, c, y_is},
                    {x, w, y, alpha, beta, algorithm, workspace, bytes});
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void *alpha, TensorOf x_is, const void *x,
                                             TensorOf y_is, const void *y, ConvolutionOf c,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm, void *workspace, size_t bytes,
                                             const void *beta, FilterOf w_is, void *w) {
    return convolve(__func__, Pass::BackwardFilter, handle, {x_is, w_is, c, y_is},
                    {x, w, y, alpha, beta, algorithm, workspace, bytes});
}
