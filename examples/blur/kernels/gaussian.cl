#include "blur.h"

float gaussian(int distance, float sigma) {
    return exp(-0.5f * distance * distance / (sigma * sigma));
}
