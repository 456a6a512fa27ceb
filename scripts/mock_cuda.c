/* A CUDA driver with an H100's properties that runs nothing. See cuda-mock-check.
 *
 * MOCK_CUDA_MIB    the device's memory
 * MOCK_CUDA_TRACE  gets a line of running totals for each read from the device
 * MOCK_CUDA_WATCH  a file whose size goes on that line, to place the read among the program's logs
 */
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_FOUND = 500 };
/* Whatever is read is made of this byte, which as a float is about 0.75. */
enum { FILLING = 0x3f };

/* CubeCL lengthens the work that measures a device's speed until it takes 20 ms. The mock then seems so
 * slow that tuning is content with each operation's first candidate. */
#define SPEED_PROBE SIZE_MAX

static atomic_size_t kernels, launches, reads, uploaded, allocated, handles;

#define DOES_NOTHING(name) \
    int name(void) { return SUCCESS; }
#define GIVES_A_HANDLE(name) \
    int name(size_t *handle) { *handle = ++handles; return SUCCESS; }

DOES_NOTHING(cuInit)
DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuDeviceGetPCIBusId)
DOES_NOTHING(cuFuncSetAttribute)
DOES_NOTHING(cuEventRecord)
DOES_NOTHING(cuEventSynchronize)
DOES_NOTHING(cuEventDestroy_v2)
DOES_NOTHING(cuStreamWaitEvent)
DOES_NOTHING(cuStreamSynchronize)
DOES_NOTHING(cuMemcpyDtoDAsync_v2)
DOES_NOTHING(cuTensorMapEncodeTiled)
DOES_NOTHING(cuTensorMapEncodeIm2col)
GIVES_A_HANDLE(cuDevicePrimaryCtxRetain)
GIVES_A_HANDLE(cuStreamCreate)
GIVES_A_HANDLE(cuEventCreate)

static size_t memory(void) {
    const char *mib = getenv("MOCK_CUDA_MIB");
    return (mib ? strtoull(mib, NULL, 10) : 81559) << 20;
}

int cuDriverGetVersion(int *version) { *version = 13000; return SUCCESS; }
int cuDeviceGetCount(int *count) { *count = 1; return SUCCESS; }
int cuDeviceGet(int *device) { *device = 0; return SUCCESS; }
int cuDeviceGetName(char *name, int length) { snprintf(name, length, "mock H100"); return SUCCESS; }
int cuDeviceTotalMem_v2(size_t *bytes) { *bytes = memory(); return SUCCESS; }
int cuEventElapsedTime_v2(float *milliseconds) { *milliseconds = 25; return SUCCESS; }
int cuGetErrorName(int error, const char **name) { (void)error; *name = "mock error"; return SUCCESS; }
int cuGetErrorString(int error, const char **text) { return cuGetErrorName(error, text); }

int cuDeviceGetAttribute(int *value, int attribute) {
    switch (attribute) {
    case 1: case 2: case 3: *value = 1024; break; /* threads in a block; its x and y */
    case 4: *value = 64; break;                   /* its z */
    case 5: *value = INT32_MAX; break;            /* a grid's x */
    case 6: case 7: *value = 65535; break;        /* its y and z */
    case 10: *value = 32; break;                  /* threads in a warp */
    case 16: *value = 132; break;                 /* multiprocessors */
    case 75: *value = 9; break;                   /* compute capability 9.0 */
    case 97: *value = 232448; break;              /* shared memory of a block */
    default: *value = 0;
    }
    return SUCCESS;
}

/* A module is its PTX, which must have the entry point that is asked for. */
int cuModuleLoadData(char **module, const char *ptx) { kernels++; *module = strdup(ptx); return SUCCESS; }

int cuModuleGetFunction(size_t *function, const char *module, const char *name) {
    *function = strstr(name, "throughput") ? SPEED_PROBE : ++handles;
    return strstr(module, name) ? SUCCESS : NOT_FOUND;
}

int cuLaunchKernel(size_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
                   unsigned z, unsigned shared_bytes) {
    launches++;
    if (function == SPEED_PROBE) usleep(25000);
    int grid_fits = grid_x && grid_y && grid_z && grid_x <= INT32_MAX && grid_y <= 65535 && grid_z <= 65535;
    int block_fits = x && y && z && x * y * z <= 1024 && z <= 64 && shared_bytes <= 232448;
    return function && grid_fits && block_fits ? SUCCESS : INVALID_VALUE;
}

/* Nothing lies behind a device address, which only has to remember its size in pages. */
enum { PAGE_BITS = 12, SIZE_SHIFT = 36 };

int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
    size_t pages = (bytes >> PAGE_BITS) + 1;
    if (allocated + pages > memory() >> PAGE_BITS) return OUT_OF_MEMORY;
    allocated += pages;
    *address = (uint64_t)pages << SIZE_SHIFT;
    return SUCCESS;
}

int cuMemFree_v2(uint64_t address) { allocated -= address >> SIZE_SHIFT; return SUCCESS; }
int cuMemAllocAsync(uint64_t *address, size_t bytes) { return cuMemAlloc_v2(address, bytes); }
int cuMemFreeAsync(uint64_t address) { return cuMemFree_v2(address); }
int cuMemAllocHost_v2(void **host, size_t bytes) { return posix_memalign(host, 4096, bytes) ? OUT_OF_MEMORY : SUCCESS; }
int cuMemFreeHost(void *host) { free(host); return SUCCESS; }

int cuMemcpyHtoDAsync_v2(uint64_t address, const void *host, size_t bytes) {
    (void)address, (void)host;
    uploaded += bytes;
    return SUCCESS;
}

int cuMemcpyDtoHAsync_v2(void *host, uint64_t address, size_t bytes) {
    (void)address;
    memset(host, FILLING, bytes);
    const char *path = getenv("MOCK_CUDA_TRACE"), *watch = getenv("MOCK_CUDA_WATCH");
    struct stat watched;
    FILE *trace = path ? fopen(path, "a") : NULL;
    if (trace) {
        fprintf(trace, "%zu %zu %zu %zu %zu\n", (size_t)kernels, (size_t)launches, (size_t)++reads, (size_t)uploaded,
                watch && stat(watch, &watched) == 0 ? (size_t)watched.st_size : 0);
        fclose(trace);
    }
    return SUCCESS;
}

/* CUDA_MEMCPY2D. */
struct Side { size_t x, y; int kind; void *host; uint64_t address; void *array; size_t pitch; };
struct Copy { struct Side from, to; size_t width, height; };

int cuMemcpy2DAsync_v2(const struct Copy *copy) {
    size_t bytes = copy->width * copy->height;
    return copy->to.host ? cuMemcpyDtoHAsync_v2(copy->to.host, 0, bytes) : cuMemcpyHtoDAsync_v2(0, NULL, bytes);
}
