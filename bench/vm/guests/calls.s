; Three calls a turn, two deep. It cannot recurse, since the kernel must take it too.
    mov r6, 0
    mov r7, 2000
turn:
    mov r1, r6
    callx twice
    mov r6, r0
    add r7, -1
    jne r7, 0, turn
    exit
twice:
    mov r6, r1
    callx mix
    mov r1, r0
    callx mix
    add32 r0, r6
    exit
mix:
    mov32 r0, r1
    mul32 r0, 33
    add32 r0, 7
    exit
