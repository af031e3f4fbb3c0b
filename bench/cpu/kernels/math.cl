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
