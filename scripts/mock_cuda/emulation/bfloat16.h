// bf16, which rounds to the nearest even after every operation, and TF32.
#pragma once

namespace emulation {

inline float round_to_tf32(float value) {
    if (value != value) return value;
    return __builtin_bit_cast(float, (__builtin_bit_cast(unsigned, value) + 0x1000) & ~0x1fffu);
}

struct Bfloat16 {
    unsigned short bits;

    Bfloat16() = default;
    Bfloat16(float value) {
        unsigned wide = __builtin_bit_cast(unsigned, value);
        bits = value != value ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
    }
    operator float() const { return __builtin_bit_cast(float, unsigned(bits) << 16); }
};

}  // namespace emulation
