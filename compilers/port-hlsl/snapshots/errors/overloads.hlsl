struct Ray { float3 origin; };
float shade(float3 normal, float power) { return power; }
float shade(Ray ray) { return 0; }
float mix(int a, float b) { return 0; }
float mix(float a, int b) { return 0; }

export float f(Ray ray, int n) { return shade(ray, 1); }
export float g(int n) { return mix(n, n); }
