// Transcendental functions, and private arrays.
#include "common.h"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

KERNEL(black_scholes) {
    size_t i = get_global_id(0);
    float price = 10 + 90 * in[i], strike = 10 + 90 * in[i + n], years = 0.25f + 5 * in[i + 2 * n];
    float spread = 0.3f * sqrt(years), d = (log(price / strike) + 0.065f * years) / spread;
    out[i] = 0.5f * (price * erfc(-d * M_SQRT1_2_F) - strike * exp(-0.02f * years) * erfc((spread - d) * M_SQRT1_2_F));
}

KERNEL(fourier) {
    int k = get_global_id(0);
    float2 sum = 0;
    for (int j = 0; j < n; j++) {
        float angle = (k * j % 1024) * (M_PI_F / 512);
        sum += in[j] * (float2)(cos(angle), sin(angle));
    }
    OUT(float2)[k] = sum;
}

KERNEL(gamma_curve) {
    size_t i = get_global_id(0);
    out[i] = pow(in[i], 1 + in[i + 1]) + tanh(4 * in[i] - 2);
}

KERNEL(double_softplus) {
    size_t i = get_global_id(0);
    out[i] = log(1 + exp(20.0 * in[i] - 10));
}

KERNEL(double_waves) {
    size_t i = get_global_id(0);
    double x = 9.0 * in[i];
    out[i] = sin(x) + cos(x) + pow(x + 1, 1.7);
}

KERNEL(double_errors) {
    size_t i = get_global_id(0);
    double x = 4.0 * in[i] - 2;
    out[i] = erfc(x) + tanh(x) + atan(x);
}

KERNEL(normal_samples) {
    uint state = words[get_global_id(0)];
    float sum = 0;
    for (int k = 0; k < n; k++) {
        float radius = sqrt(-2 * log((((state = state * 1664525 + 1013904223) >> 8) + 1) * 0x1p-24f));
        sum += exp(0.2f * radius * cospi(((state = state * 1664525 + 1013904223) >> 8) * 0x1p-23f));
    }
    out[get_global_id(0)] = sum;
}

KERNEL(angles) {
    size_t i = get_global_id(0);
    out[i] = atan2(in[i] - 0.5f, in[i + 1] - 0.5f) + asin(in[i]) + acos(in[i + 1]);
}

KERNEL(median) {
    int x = get_global_id(0), y = get_global_id(1);
    float window[9];
    for (int k = 0; k < 9; k++) {
        float value = in[clamp(y + k / 3 - 1, 0, n - 1) * n + clamp(x + k % 3 - 1, 0, n - 1)];
        int at = k;
        for (; at > 0 && window[at - 1] > value; at--)
            window[at] = window[at - 1];
        window[at] = value;
    }
    out[y * n + x] = window[4];
}

KERNEL(private_sort) {
    size_t i = get_global_id(0);
    float window[15];
    for (int k = 0; k < n; k++)
        window[k] = in[i + k];
    for (int pass = 0; pass < n; pass++)
        for (int k = 1; k < n - pass; k++) {
            float low = min(window[k - 1], window[k]);
            window[k] = max(window[k - 1], window[k]);
            window[k - 1] = low;
        }
    out[i] = window[n / 2];
}

KERNEL(private_counts) {
    size_t i = get_global_id(0);
    int counts[16] = {0}, most = 0;
    for (int k = 0; k < n; k++)
        counts[words[i + k] % 16]++;
    for (int k = 0; k < 16; k++)
        most = max(most, counts[k]);
    out[i] = most;
}
