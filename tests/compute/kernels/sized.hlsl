[[vk::constant_id(0)]] const int N = 4;
RWStructuredBuffer<uint> data;

[numthreads(1, 1, 1)]
void last() {
    uint words[N];
    words[data[0]] = N;
    data[0] = words[N - 1];
}
