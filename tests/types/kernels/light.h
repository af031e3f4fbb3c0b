struct Light {
    float colour[3];
    int on;
};
