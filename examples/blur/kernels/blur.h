// One direction of a Gaussian blur.
typedef struct {
    int2 size;
    int2 direction;
    float sigma;
} Pass;

// The weight of a pixel that is `distance` away, before the weights are scaled to a sum of 1.
float gaussian(int distance, float sigma);
