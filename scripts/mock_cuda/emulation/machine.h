// All that the driver and a kernel built for the host know of each other.
// It includes nothing, because hundreds of kernels are compiled against it.
#pragma once

namespace emulation {

using Size = decltype(sizeof 0);

constexpr unsigned WARP = 32, MAX_BUFFERS = 256;

struct Triple {
    unsigned x, y, z;
};

struct Buffer {
    char *start;
    Size elements, element_size;
    bool is_read, is_written;

    Size bytes() const { return elements * element_size; }
};

struct Machine {
    Triple grid, block, block_index, thread_index;
    // The running thread's number within its block.
    unsigned thread;
    Buffer buffers[MAX_BUFFERS], shared;
    unsigned buffer_count;
    Size flop;
    // The lanes that met at the last `sync_warp`, and a place for each to show a value to the others.
    unsigned active_lanes;
    unsigned long long lanes[WARP];

    void (*sync_block)();
    void (*sync_warp)();
    void (*out_of_bounds)(const Buffer &, const void *address);
};

// A kernel's shared object exports one, as `kernel`.
struct Kernel {
    // Fills in the machine's buffers.
    void (*bind)(Machine *, void **arguments);
    void (*run_thread)(void **arguments);
    bool has_barriers;
};

}  // namespace emulation
