// Devices with an H100's properties, their contexts, and the names of errors.

#include <cstdint>
#include <cstdio>

#include "mock.h"

namespace {

thread_local CUcontext current;

int device_count() { return mock::setting("MOCK_CUDA_DEVICES", 1); }

CUresult exists(CUdevice device) {
    return device >= 0 && device < device_count() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

int property(CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 132;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return mock::has_fault("old-gpu") ? 7 : 9;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return 232448;
    default: return 0;
    }
}

}  // namespace

// A context is its device's number, plus one so that none is null.
int mock::current_device() { return int(reinterpret_cast<intptr_t>(current)) - 1; }

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    *context = reinterpret_cast<CUcontext>(intptr_t(device) + 1);
    return exists(device);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return exists(device); }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext *context) { return *context = current, CUDA_SUCCESS; }

CUresult cuInit(unsigned) { return device_count() ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE; }
CUresult cuDeviceGetCount(int *count) { return *count = device_count(), CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int number) { return exists(*device = number); }

CUresult cuDriverGetVersion(int *version) {
    *version = mock::has_fault("old-driver") ? 12040 : 13000;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    *value = property(attribute);
    return exists(device);
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    snprintf(name, length, "mock H100");
    return exists(device);
}

CUresult cuDeviceGetPCIBusId(char *id, int length, CUdevice device) {
    snprintf(id, length, "0000:%02x:00.0", device + 1);
    return exists(device);
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    switch (error) {
    case CUDA_ERROR_INVALID_VALUE: *name = "invalid argument"; break;
    case CUDA_ERROR_OUT_OF_MEMORY: *name = "out of memory"; break;
    case CUDA_ERROR_NO_DEVICE: *name = "no CUDA-capable device is detected"; break;
    case CUDA_ERROR_INVALID_DEVICE: *name = "invalid device ordinal"; break;
    case CUDA_ERROR_INVALID_CONTEXT: *name = "invalid device context"; break;
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION: *name = "unsupported PTX version"; break;
    default: *name = "mock error";
    }
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text) { return cuGetErrorName(error, text); }
