// Modules and launches. A launch runs the kernel's C++, which is built for the host on first use.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

#include "blocks.h"
#include "mock.h"

using namespace emulation;

struct CUmod_st {
    std::string ptx;
};

struct CUfunc_st {
    std::string name, hash;
    size_t max_shared_bytes = 48 << 10;
    const Kernel *on_host = nullptr;
};

namespace {

constexpr size_t MAX_SHARED_BYTES = 232448;

Machine machine;
CUfunction launched;
alignas(1024) char shared_memory[MAX_SHARED_BYTES];

std::string path_of(CUfunction function, const char *suffix) {
    const char *folder = getenv("MOCK_CUDA_KERNELS");
    if (!folder) mock::fail("MOCK_CUDA_KERNELS is not set");
    return folder + ("/" + function->hash) + suffix;
}

// Several processes share the folder, so a file appears there whole.
void keep(const std::string &path, const std::string &text) {
    if (access(path.c_str(), R_OK) == 0) return;
    std::string partial = path + "." + std::to_string(getpid());
    FILE *file = fopen(partial.c_str(), "w");
    if (!file || fputs(text.c_str(), file) < 0 || fclose(file) || rename(partial.c_str(), path.c_str()))
        mock::fail("cannot write %s: %m", path.c_str());
}

const Kernel *build_for_host(CUfunction function) {
    std::string object = path_of(function, ".so");
    std::string command = "eval \"$MOCK_CUDA_COMPILER\" " + function->hash;
    if (access(object.c_str(), R_OK) != 0 && system(command.c_str()) != 0)
        mock::fail("the kernel %s cannot be emulated: %s", function->name.c_str(), path_of(function, ".cpp").c_str());
    void *library = dlopen(object.c_str(), RTLD_NOW);
    if (!library) mock::fail("the kernel %s cannot be emulated: %s", function->name.c_str(), dlerror());
    return static_cast<const Kernel *>(dlsym(library, "kernel"));
}

void out_of_bounds(const Buffer &buffer, const void *address) {
    std::string which =
        &buffer == &machine.shared ? "shared memory" : "buffer " + std::to_string(&buffer - machine.buffers);
    mock::fail("thread %u of block (%u, %u, %u) of %s reaches byte %td of %s, which has %zu: %s", machine.thread,
               machine.block_index.x, machine.block_index.y, machine.block_index.z, launched->name.c_str(),
               static_cast<const char *>(address) - buffer.start, which.c_str(), buffer.bytes(),
               path_of(launched, ".cpp").c_str());
}

bool fits(CUfunction function, Triple grid, Triple block, size_t shared_bytes) {
    size_t threads = size_t(block.x) * block.y * block.z;
    return grid.x && grid.y && grid.z && grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535 && threads &&
           threads <= 1024 && block.z <= 64 && shared_bytes <= function->max_shared_bytes;
}

void run_blocks(const Kernel &kernel, void **arguments, size_t count) {
    static size_t blocks_run;
    Triple grid = machine.grid;
    for (size_t block = 0; block < count; block++) {
        machine.block_index = {unsigned(block % grid.x), unsigned(block / grid.x % grid.y),
                               unsigned(block / grid.x / grid.y)};
        memset(shared_memory, -1, machine.shared.bytes());
        // A missing barrier goes unseen in one order of the threads, but seldom in both.
        run_block(machine, kernel, arguments, blocks_run++ % 2);
    }
}

// Returns the bytes that are bound to the launch. The machine has its arithmetic.
size_t emulate(CUfunction function, void **arguments) {
    mock::Overhead overhead;
    if (!function->on_host) function->on_host = build_for_host(function);
    function->on_host->bind(&machine, arguments);
    std::span buffers(machine.buffers, machine.buffer_count);
    size_t bytes = 0, blocks = size_t(machine.grid.x) * machine.grid.y * machine.grid.z;
    bool is_skipped = false;
    for (const Buffer &buffer : buffers) {
        bool is_aligned = reinterpret_cast<uintptr_t>(buffer.start) % buffer.element_size == 0;
        if (buffer.elements && !(is_aligned && mock::is_allocated(buffer.start, buffer.bytes())))
            mock::fail("buffer %td of %s is misaligned or not allocated", &buffer - machine.buffers,
                       function->name.c_str());
        bytes += buffer.bytes() * (buffer.is_read + buffer.is_written);
        is_skipped |= mock::is_too_large(buffer.bytes());
    }
    machine.flop = 0;
    // Of a skipped launch, the first block runs, to show how much arithmetic each has.
    run_blocks(*function->on_host, arguments, is_skipped ? 1 : blocks);
    if (is_skipped) {
        machine.flop *= blocks;
        for (const Buffer &buffer : buffers)
            if (buffer.is_written) mock::fill_with_zeros(buffer.start, buffer.bytes());
    }
    return bytes;
}

}  // namespace

CUresult cuModuleLoadData(CUmodule *module, const void *ptx) {
    if (mock::current_device() < 0) return CUDA_ERROR_INVALID_CONTEXT;
    if (mock::has_fault("old-driver") || mock::has_fault("new-nvrtc")) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    return *module = new CUmod_st{static_cast<const char *>(ptx)}, CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) { return delete module, CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    if (module->ptx.find(".entry " + std::string(name) + "(") == std::string::npos) return CUDA_ERROR_NOT_FOUND;
    *function = new CUfunc_st{name, std::to_string(std::hash<std::string>()(module->ptx))};
    keep(path_of(*function, ".ptx"), module->ptx);
    mock::trace({"load", name, 0, 0, (*function)->hash});
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_SUCCESS;
    if (size_t(value) > MAX_SHARED_BYTES) return CUDA_ERROR_INVALID_VALUE;
    return function->max_shared_bytes = value, CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
                        unsigned z, unsigned shared_bytes, CUstream stream, void **arguments, void **) {
    auto held = mock::lock();
    machine.grid = {grid_x, grid_y, grid_z};
    machine.block = {x, y, z};
    if (!fits(function, machine.grid, machine.block, shared_bytes))
        mock::fail("an H100 cannot launch %s with (%u, %u, %u) blocks of (%u, %u, %u) threads and %u shared bytes",
                   function->name.c_str(), grid_x, grid_y, grid_z, x, y, z, shared_bytes);
    mock::enqueue(stream, mock::Issuer::CubeCL, function->name);
    launched = function;
    machine.shared = {shared_memory, shared_bytes, 1, true, true};
    machine.out_of_bounds = out_of_bounds;
    size_t bytes = emulate(function, arguments);
    mock::trace({"launch", function->name, bytes, machine.flop, function->hash});
    return CUDA_SUCCESS;
}
