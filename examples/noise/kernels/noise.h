#ifndef NOISE_H
#define NOISE_H

// Smooth noise between -1 and 1, which is 0 wherever both coordinates are whole.
float gradient_noise(float x, float y);

// The sum of `octaves` layers of that, each with twice the detail and half the weight.
float fractal_noise(float x, float y, int octaves);

#endif
