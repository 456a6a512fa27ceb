// Device memory, which is host memory that takes no room until it is written, and copies.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "mock.h"

namespace {

constexpr size_t PAGE = 4096, POISON_BYTES = 16 << 20;
constexpr int ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// Sizes by address. Never destroyed, since CubeCL's threads outlive `main`.
auto &allocations = *new std::map<uintptr_t, size_t>;
size_t allocated;

size_t capacity() { return mock::setting("MOCK_CUDA_MIB", 81559) << 20; }
size_t whole_pages(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }
char *on_host(CUdeviceptr address) { return reinterpret_cast<char *>(address); }

void map_at(char *address, size_t bytes, int flags, int file) {
    if (mmap(address, bytes, PROT_READ | PROT_WRITE, flags | MAP_FIXED, file, 0) == MAP_FAILED)
        mock::fail("cannot map %zu bytes: %m", bytes);
}

// All ones is NaN in every float type. Private views of one file give it without touching a page.
void poison(char *address, size_t bytes) {
    static int file = [] {
        int file = memfd_create("poison", MFD_CLOEXEC);
        std::vector<char> ones(POISON_BYTES, -1);
        if (write(file, ones.data(), ones.size()) != POISON_BYTES) mock::fail("no poison: %m");
        return file;
    }();
    for (size_t done = 0; done < bytes; done += POISON_BYTES)
        map_at(address + done, std::min(POISON_BYTES, bytes - done), MAP_PRIVATE | MAP_NORESERVE, file);
}

// One side of a copy.
struct Rows {
    char *start;
    size_t pitch;
    bool on_device;
};

CUresult copy(Rows to, Rows from, size_t width, size_t height, CUstream stream) {
    auto held = mock::lock();
    if (width == 0 || height == 0) return CUDA_SUCCESS;
    for (Rows side : {to, from})
        if (side.on_device && !mock::is_allocated(side.start, (height - 1) * side.pitch + width))
            mock::fail("a copy of %zu bytes leaves the device's allocations", width * height);
    const char *kind = !to.on_device ? "read" : from.on_device ? "copy" : "upload";
    mock::enqueue(stream, mock::Issuer::CubeCL, kind);
    for (size_t row = 0; row < height; row++) memmove(to.start + row * to.pitch, from.start + row * from.pitch, width);
    mock::trace({kind, kind, width * height * (to.on_device && from.on_device ? 2 : 1)});
    return CUDA_SUCCESS;
}

Rows side(CUmemorytype type, const void *host, CUdeviceptr device, size_t x, size_t y, size_t pitch) {
    bool on_device = type == CU_MEMORYTYPE_DEVICE;
    return {(on_device ? on_host(device) : (char *)host) + y * pitch + x, pitch, on_device};
}

}  // namespace

bool mock::is_allocated(const void *address, size_t bytes) {
    auto held = lock();
    auto start = reinterpret_cast<uintptr_t>(address);
    auto after = allocations.upper_bound(start);
    if (after == allocations.begin()) return false;
    auto [base, size] = *--after;
    return start + bytes <= base + size;
}

bool mock::is_too_large(size_t bytes) { return bytes > setting("MOCK_CUDA_SKIP_BYTES", SIZE_MAX); }

// Whole pages are replaced, so that gigabytes of zeros cost nothing.
void mock::fill_with_zeros(void *address, size_t bytes) {
    auto start = reinterpret_cast<uintptr_t>(address);
    uintptr_t end = start + bytes, first = whole_pages(start), last = end / PAGE * PAGE;
    if (first >= last) return (void)memset(address, 0, bytes);
    memset(address, 0, first - start);
    map_at(on_host(first), last - first, ANONYMOUS, -1);
    memset(on_host(last), 0, end - last);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) { return *bytes = capacity(), CUDA_SUCCESS; }

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    auto held = mock::lock();
    *total = capacity(), *free = capacity() - allocated;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    auto held = mock::lock();
    if (mock::current_device() < 0) return CUDA_ERROR_INVALID_CONTEXT;
    if (allocated + bytes > capacity()) return CUDA_ERROR_OUT_OF_MEMORY;
    // The last page stays out of reach, so that no two allocations touch.
    void *start = mmap(nullptr, whole_pages(bytes) + PAGE, PROT_NONE, ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) mock::fail("cannot reserve %zu bytes: %m", bytes);
    poison(static_cast<char *>(start), whole_pages(bytes));
    *address = reinterpret_cast<uintptr_t>(start);
    allocated += allocations[*address] = bytes;
    mock::trace({"allocate", "", allocated});
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
    auto held = mock::lock();
    auto allocation = allocations.extract(address);
    if (!allocation) return CUDA_ERROR_INVALID_VALUE;
    munmap(on_host(address), whole_pages(allocation.mapped()) + PAGE);
    allocated -= allocation.mapped();
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream) { return cuMemAlloc(address, bytes); }
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream) { return cuMemFree(address); }

CUresult cuMemAllocHost(void **host, size_t bytes) {
    return posix_memalign(host, PAGE, bytes) ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *host) { return free(host), CUDA_SUCCESS; }

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    return copy({on_host(to), 0, true}, {(char *)from, 0, false}, bytes, 1, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return copy({(char *)to, 0, false}, {on_host(from), 0, true}, bytes, 1, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return copy({on_host(to), 0, true}, {on_host(from), 0, true}, bytes, 1, stream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *c, CUstream stream) {
    return copy(side(c->dstMemoryType, c->dstHost, c->dstDevice, c->dstXInBytes, c->dstY, c->dstPitch),
                side(c->srcMemoryType, c->srcHost, c->srcDevice, c->srcXInBytes, c->srcY, c->srcPitch), c->WidthInBytes,
                c->Height, stream);
}
