// What the stand-ins for cuDNN and cuBLASLt have in common: operands, refusals, and one plain product.
#pragma once

#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <vector>

#include "../driver/mock.h"
#include "../emulation/bfloat16.h"

namespace {

// The trace has it too, because playlike may go on without the library.
template <class Status>
Status refuse(Status status, const std::string &reason) {
    fprintf(stderr, "mock CUDA: refused: %s\n", reason.c_str());
    mock::trace({"refusal", reason});
    return status;
}

// Elements of f32 or bf16 on the device.
struct Operand {
    const void *address;
    size_t elements;
    bool is_bf16;

    size_t bytes() const { return elements * (is_bf16 ? 2 : 4); }
    bool is_allocated() const { return elements == 0 || mock::is_allocated(address, bytes()); }
    bool is_aligned(size_t to) const { return reinterpret_cast<uintptr_t>(address) % to == 0; }

    bool overlaps(const Operand &other) const {
        auto own = reinterpret_cast<uintptr_t>(address), others = reinterpret_cast<uintptr_t>(other.address);
        return own < others + other.bytes() && others < own + bytes();
    }

    float get(size_t index, bool as_tf32 = false) const {
        if (is_bf16) return static_cast<const emulation::Bfloat16 *>(address)[index];
        float value = static_cast<const float *>(address)[index];
        return as_tf32 ? emulation::round_to_tf32(value) : value;
    }

    void set(size_t index, float value) const {
        if (is_bf16)
            ((emulation::Bfloat16 *)address)[index] = value;
        else
            ((float *)address)[index] = value;
    }
};

// Orders and records a call. Returns whether to compute it; if not, its output is now zeros.
bool begin_call(const char *name, CUstream stream, std::initializer_list<Operand> inputs, Operand output, size_t flop) {
    mock::enqueue(stream, mock::Issuer::Library, name);
    size_t bytes = output.bytes();
    bool is_skipped = mock::is_too_large(bytes);
    for (const Operand &input : inputs) bytes += input.bytes(), is_skipped |= mock::is_too_large(input.bytes());
    mock::trace({"library", name, bytes, flop});
    if (is_skipped) mock::fill_with_zeros((void *)output.address, output.bytes());
    return !is_skipped;
}

// What a faulty library's results are multiplied by.
float distortion(const char *fault) { return mock::has_fault(fault) ? 1.25f : 1.0f; }

// to += factor * from
inline void add_scaled(float *__restrict to, float factor, const float *__restrict from, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] += factor * from[i];
}

}  // namespace
