float half_of(float x) {
    float y = x / 2
    return y;
}

float sum(float a, float b) { return (a + ); }
