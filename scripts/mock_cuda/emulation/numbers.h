// CUDA's number types and mathematical functions, as far as CubeCL uses them.
#pragma once

#include "bfloat16.h"

// Arithmetic on these goes through `float`. CubeCL gives each result a name and a type, which rounds it.
using __nv_bfloat16 = emulation::Bfloat16;

struct alignas(4) __nv_bfloat162 {
    __nv_bfloat16 x, y;
};

// Only for casts, by which playlike tests a device.
using __half = _Float16;

struct alignas(4) __half2 {
    __half x, y;
};

#define ON_PAIRS(name, on_one) \
    inline __nv_bfloat162 name(__nv_bfloat162 a) { return {on_one(a.x), on_one(a.y)}; }

#define UNARY(name)                                                          \
    inline float name(float x) { return __builtin_##name##f(x); }            \
    inline double name(double x) { return __builtin_##name(x); }             \
    inline __nv_bfloat16 h##name(__nv_bfloat16 x) { return name(float(x)); } \
    ON_PAIRS(h2##name, h##name)

UNARY(exp)
UNARY(expm1)
UNARY(log)
UNARY(sqrt)
UNARY(erf)
UNARY(fabs)
UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(tanh)
UNARY(ceil)
UNARY(floor)
UNARY(trunc)
UNARY(rint)

inline float rsqrt(float x) { return 1 / sqrt(x); }
inline __nv_bfloat16 hrsqrt(__nv_bfloat16 x) { return rsqrt(x); }
inline __nv_bfloat16 __habs(__nv_bfloat16 x) { return hfabs(x); }
ON_PAIRS(h2rsqrt, hrsqrt)
ON_PAIRS(__habs2, __habs)
ON_PAIRS(operator-, -)

inline float pow(float x, float y) { return __builtin_powf(x, y); }
inline float fmod(float x, float y) { return __builtin_fmodf(x, y); }
inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline __nv_bfloat16 __hfma(float x, float y, float z) { return fma(x, y, z); }
inline bool isnan(float x) { return x != x; }
inline bool isinf(float x) { return __builtin_isinf(x); }
inline bool __hisnan(float x) { return isnan(x); }
inline bool __hisinf(float x) { return isinf(x); }

template <class T>
T abs(T x) {
    return x < 0 ? -x : x;
}
// A NaN loses to any number, as in CUDA.
template <class T>
T min(T x, T y) {
    return y < x || x != x ? y : x;
}
template <class T>
T max(T x, T y) {
    return y > x || x != x ? y : x;
}

#define EXTREME(name)                                                                                            \
    inline float f##name##f(float x, float y) { return name(x, y); }                                             \
    inline __nv_bfloat16 __h##name(float x, float y) { return name(x, y); }                                      \
    inline __nv_bfloat16 __h##name##_nan(float x, float y) { return isnan(x) || isnan(y) ? x + y : name(x, y); } \
    inline __nv_bfloat162 __h##name##2(__nv_bfloat162 a, __nv_bfloat162 b) {                                     \
        return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                                                       \
    }                                                                                                            \
    inline __nv_bfloat162 __h##name##2_nan(__nv_bfloat162 a, __nv_bfloat162 b) {                                 \
        return {__h##name##_nan(a.x, b.x), __h##name##_nan(a.y, b.y)};                                           \
    }

EXTREME(min)
EXTREME(max)

inline float __expf(float x) { return exp(x); }
inline float __logf(float x) { return log(x); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __frcp_rn(float x) { return 1 / x; }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline unsigned __umulhi(unsigned x, unsigned y) { return 1ull * x * y >> 32; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return __uint128_t(x) * y >> 64; }

#undef EXTREME
#undef UNARY
#undef ON_PAIRS
