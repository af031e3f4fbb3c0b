#include "operations.h"

PORT_STORAGE storage;
RWStructuredBuffer<Answer> answers;
cbuffer Request {
    uint operation;
};

[numthreads(1, 1, 1)]
void run(uint3 id : SV_DispatchThreadID) {
    answers[id.x] = answer_to(storage, operation, id.x);
}
