// A convolution and its two gradients, as plain loops over channels-last tensors.
#pragma once

#include <vector>

#include "calls.h"

namespace {

// Which of x, w and y is computed from the other two.
enum class Pass { Forward, BackwardData, BackwardFilter };

struct Convolution {
    struct Axis {
        int input, filter, output, padding, stride, dilation;

        // The input that a tap reads for an output, or -1 in the padding.
        int source(int at, int tap, bool is_flipped) const {
            int place = at * stride - padding + (is_flipped ? filter - 1 - tap : tap) * dilation;
            return place >= 0 && place < input ? place : -1;
        }
    } height, width;
    size_t batch, inputs, outputs;
    bool is_flipped, is_bf16, is_tf32;

    size_t taps() const { return height.filter * width.filter; }
    size_t x_elements() const { return batch * height.input * width.input * inputs; }
    size_t w_elements() const { return outputs * taps() * inputs; }
    size_t y_elements() const { return batch * height.output * width.output * outputs; }
    size_t flop() const { return 2 * y_elements() * taps() * inputs; }

    // Calls `visit` with the numbers of each input pixel, tap and output pixel that meet.
    template <class Visit>
    void for_each_tap(Visit visit) const {
        for (size_t pixel = 0; pixel < y_elements() / outputs; pixel++)
            for (size_t tap = 0; tap < taps(); tap++) {
                size_t image = pixel / width.output / height.output;
                int row = height.source(pixel / width.output % height.output, tap / width.filter, is_flipped);
                int column = width.source(pixel % width.output, tap % width.filter, is_flipped);
                if (row >= 0 && column >= 0) visit((image * height.input + row) * width.input + column, tap, pixel);
            }
    }

    // x is `[pixels, inputs]`, w `[outputs, taps, inputs]` and y `[pixels, outputs]`. Adds to one of them.
    void compute(Pass pass, float *x, float *w, float *y) const {
        size_t filter = taps() * inputs;
        // With the outputs last, the forward pass has contiguous rows too.
        std::vector<float> transposed(pass == Pass::Forward ? w_elements() : 0);
        for (size_t i = 0; i < transposed.size(); i++) transposed[i] = w[i % outputs * filter + i / outputs];
        for_each_tap([&](size_t from, size_t tap, size_t to) {
            float *x_row = x + from * inputs, *y_row = y + to * outputs, *w_row = w + tap * inputs;
            if (pass == Pass::Forward)
                for (size_t i = 0; i < inputs; i++)
                    add_scaled(y_row, x_row[i], &transposed[(tap * inputs + i) * outputs], outputs);
            else if (pass == Pass::BackwardData)
                for (size_t o = 0; o < outputs; o++) add_scaled(x_row, y_row[o], w_row + o * filter, inputs);
            else
                for (size_t o = 0; o < outputs; o++) add_scaled(w_row + o * filter, y_row[o], x_row, inputs);
        });
    }
};

}  // namespace
