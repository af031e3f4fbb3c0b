#define LENGTH(v) (v).length
#define TWICE(v) (LENGTH(v) * 2)

template <typename T> float inner(T value) { return value.size; }
template <typename T> float outer(T value) { return inner(value); }

export float f(float3 v) { return TWICE(v); }
export float g(float3 v) { return outer(v); }
