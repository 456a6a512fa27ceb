// Enough of CUDA C++ for g++ to compile CubeCL's kernels. One that needs more fails to compile.
#pragma once

#include "machine.h"
#include "numbers.h"

using size_t = emulation::Size;
using uint3 = emulation::Triple;

#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(threads)

namespace emulation {

inline Machine *machine;

// Stands around each pointer into a buffer where it is followed. CubeCL's pools would hide a stray one.
template <class T>
__attribute__((always_inline)) inline T *inside(const Buffer &buffer, T *address) {
    Size offset = (const char *)address - buffer.start, bytes = buffer.elements * buffer.element_size;
    if (offset >= bytes || offset + sizeof(T) > bytes) machine->out_of_bounds(buffer, address);
    return address;
}

inline unsigned lane() { return machine->thread % WARP; }

// Every lane shows a value, and then `look`s at those of the others.
template <class T, class Look>
auto exchange(T value, Look look) {
    __builtin_memcpy(&machine->lanes[lane()], &value, sizeof value);
    machine->sync_warp();
    auto seen = look();
    machine->sync_warp();
    return seen;
}

template <class T>
T shown_by(unsigned lane) {
    return *reinterpret_cast<T *>(&machine->lanes[lane]);
}

template <class T>
T shuffle(T value, unsigned source) {
    return exchange(value, [&] { return source < WARP ? shown_by<T>(source) : value; });
}

// Threads take turns, so every operation is atomic.
template <class T>
T replace(const T *address, T value) {
    T old = *address;
    return *const_cast<T *>(address) = value, old;
}

}  // namespace emulation

#define threadIdx (emulation::machine->thread_index)
#define blockIdx (emulation::machine->block_index)
#define blockDim (emulation::machine->block)
#define gridDim (emulation::machine->grid)
constexpr unsigned warpSize = emulation::WARP;

inline void __syncthreads() { emulation::machine->sync_block(); }
inline void __syncwarp() { emulation::machine->sync_warp(); }
inline void __threadfence() {}

// The shuffles and votes below ignore it: the lanes that reach them take part.
inline unsigned __activemask() { return ~0u; }

template <class T>
T __shfl_sync(unsigned, T x, unsigned lane) {
    return emulation::shuffle(x, lane % warpSize);
}
template <class T>
T __shfl_xor_sync(unsigned, T x, unsigned by) {
    return emulation::shuffle(x, emulation::lane() ^ by);
}
template <class T>
T __shfl_up_sync(unsigned, T x, unsigned by) {
    return emulation::shuffle(x, emulation::lane() - by);
}
template <class T>
T __shfl_down_sync(unsigned, T x, unsigned by) {
    return emulation::shuffle(x, emulation::lane() + by);
}

inline unsigned __ballot_sync(unsigned, bool vote) {
    return emulation::exchange(vote, [] {
        unsigned votes = 0;
        for (unsigned lane = 0; lane < warpSize; lane++) votes |= unsigned(emulation::shown_by<char>(lane) & 1) << lane;
        return votes & emulation::machine->active_lanes;
    });
}

inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote); }
inline bool __all_sync(unsigned mask, bool vote) { return !__ballot_sync(mask, !vote); }

template <class T>
T atomicAdd(const T *at, T x) {
    return emulation::replace(at, T(*at + x));
}
template <class T>
T atomicMin(const T *at, T x) {
    return emulation::replace(at, min(*at, x));
}
template <class T>
T atomicMax(const T *at, T x) {
    return emulation::replace(at, max(*at, x));
}
template <class T>
T atomicExch(T *at, T x) {
    return emulation::replace(at, x);
}
template <class T>
T atomicCAS(T *at, T expected, T x) {
    return emulation::replace(at, *at == expected ? x : *at);
}
#define __nv_atomic_load(at, result, order) (*(result) = *(at))

#include "wmma.h"
