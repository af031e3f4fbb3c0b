// `operations OPERATION COUNT < image > answers`
#include "operations.h"

#include <stdio.h>
#include <stdlib.h>

_Static_assert(sizeof(port_f32x3) == 16 && _Alignof(port_u16x8) == 16, "vectors are as in OpenCL");
_Static_assert(PORT_MIN(i64) < 0 && PORT_MAX(i64) == 0x7fffffffffffffff, "limits are constants");

static struct port_storage storage[1 << 18];

int main(int count, char **arguments) {
    if (count != 3 || fread(storage, 1, sizeof storage, stdin) == sizeof storage)
        return EXIT_FAILURE;
    for (int number = 0; number < atoi(arguments[2]); number++) {
        Answer answer = answer_to(storage, (port_u32)atoi(arguments[1]), (port_u32)number);
        fwrite(&answer, sizeof answer, 1, stdout);
    }
}
