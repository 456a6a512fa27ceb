// The part of cuDNN that works without a driver is NVIDIA's own, and so are its refusals.

#include <cudnn.h>

#include "real.h"

namespace {

cudnnStatus_t noted(const char *function, cudnnStatus_t status) {
    if (status != CUDNN_STATUS_SUCCESS)
        mock::trace({"refusal", function + std::string(": ") + cudnnGetErrorString(status)});
    return status;
}

}  // namespace

#define FORWARD(function, parameters, arguments) \
    cudnnStatus_t function parameters { return noted(#function, REAL(function) arguments); }

#define FORWARD_LIFE_OF(Kind)                                                          \
    FORWARD(cudnnCreate##Kind##Descriptor, (cudnn##Kind##Descriptor_t * made), (made)) \
    FORWARD(cudnnDestroy##Kind##Descriptor, (cudnn##Kind##Descriptor_t destroyed), (destroyed))

size_t cudnnGetVersion() { return REAL(cudnnGetVersion)(); }
size_t cudnnGetCudartVersion() { return REAL(cudnnGetCudartVersion)(); }
const char *cudnnGetErrorString(cudnnStatus_t status) { return REAL(cudnnGetErrorString)(status); }

FORWARD_LIFE_OF(Tensor)
FORWARD_LIFE_OF(Filter)
FORWARD_LIFE_OF(Convolution)

FORWARD(cudnnSetTensor4dDescriptor,
        (cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format, cudnnDataType_t type, int n, int c, int h, int w),
        (tensor, format, type, n, c, h, w))

FORWARD(cudnnSetFilter4dDescriptor,
        (cudnnFilterDescriptor_t filter, cudnnDataType_t type, cudnnTensorFormat_t format, int k, int c, int h, int w),
        (filter, type, format, k, c, h, w))

FORWARD(cudnnSetConvolution2dDescriptor,
        (cudnnConvolutionDescriptor_t convolution, int pad_h, int pad_w, int stride_h, int stride_w, int dilation_h,
         int dilation_w, cudnnConvolutionMode_t mode, cudnnDataType_t type),
        (convolution, pad_h, pad_w, stride_h, stride_w, dilation_h, dilation_w, mode, type))

FORWARD(cudnnSetConvolutionMathType, (cudnnConvolutionDescriptor_t convolution, cudnnMathType_t math),
        (convolution, math))

FORWARD(cudnnGetConvolution2dForwardOutputDim,
        (cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t filter, int *n,
         int *c, int *h, int *w),
        (convolution, x, filter, n, c, h, w))
