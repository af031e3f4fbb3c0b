namespace shapes {
    enum class Kind : uint { Flat, Round = 4 };
    struct Base { uint low : 4; int high : 2; };
    template <typename T, int N = 2> struct Stack : Base {
        T items[N];
        void push(T item) { items[low++] = item; }
        Stack operator+(T item) { Stack copy = this; copy.push(item); return copy; }
    };
}
template <typename T> T twice(T value) { return value + value; }
template <> float twice<float>(float value) { return abs(value) * 2; }
RWStructuredBuffer<float> result;

[numthreads(1, 1, 1)]
void main() {
    shapes::Stack<float> stack = { 0, 1, 0.5, 2 };
    stack = stack + twice(result[1]);
    result[0] = stack.items[0] + twice((uint)shapes::Kind::Round) + sizeof(stack);
}
