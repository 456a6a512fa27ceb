// Tensor-core products. CUDA does not say which lane holds which element, so here the first has all.
#pragma once

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision {
struct tf32;
}
enum layout_t { mem_row_major, mem_col_major };

template <class T>
struct Storage {
    using Type = T;
};
template <>
struct Storage<precision::tf32> {
    using Type = float;
};

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment {
    static constexpr int rows = __is_same(Use, matrix_b) ? K : M, columns = __is_same(Use, matrix_a) ? K : N;
    static constexpr int num_elements = rows * columns;
    static constexpr layout_t layout = __is_same(Layout, col_major) ? mem_col_major : mem_row_major;
    typename Storage<T>::Type x[num_elements];
};

inline float __float_to_tf32(float x) { return emulation::round_to_tf32(x); }

// Calls `visit` with each element's place in the fragment, and its place in memory.
template <class F, class Visit>
void for_each_element(unsigned stride, layout_t layout, Visit visit) {
    __syncwarp();
    for (int i = 0; emulation::lane() == 0 && i < F::num_elements; i++) {
        int row = i / F::columns, column = i % F::columns;
        visit(i, layout == mem_row_major ? row * stride + column : column * stride + row);
    }
    __syncwarp();
}

template <class F, class T>
void fill_fragment(F &f, T value) {
    for (auto &element : f.x) element = value;
}

template <class F, class T>
void load_matrix_sync(F &f, const T *from, unsigned stride, layout_t layout = F::layout) {
    for_each_element<F>(stride, layout, [&](int i, int place) { f.x[i] = from[place]; });
}

template <class F, class T>
void store_matrix_sync(T *to, const F &f, unsigned stride, layout_t layout) {
    for_each_element<F>(stride, layout, [&](int i, int place) { to[place] = f.x[i]; });
}

template <class D, class A, class B>
void mma_sync(D &d, const A &a, const B &b, const D &c) {
    if (emulation::lane() != 0) return;
    for (int i = 0; i < D::num_elements; i++) {
        float sum = c.x[i];
        for (int k = 0; k < A::columns; k++)
            sum += a.x[i / D::columns * A::columns + k] * b.x[k * B::columns + i % D::columns];
        d.x[i] = sum;
    }
    emulation::machine->flop += 2 * D::num_elements * A::columns;
}

}  // namespace nvcuda::wmma
